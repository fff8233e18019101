// Strings to bytes and back. The engine's own conversions keep lone surrogates and treat bad UTF-8
// unlike Node.

#define REPLACEMENT 0xfffd

// A flat string, which the caller frees with `drop`.
static JSString *flatten(JSContext *ctx, JSValueConst value) {
    JSValue text = JS_ToString(ctx, value);
    return JS_IsException(text) ? NULL : JS_VALUE_GET_STRING(text);
}

static void drop(JSContext *ctx, JSString *text) {
    JS_FreeValue(ctx, JS_MKPTR(JS_TAG_STRING, text));
}

static size_t count_high_bytes(const uint8_t *bytes, size_t length) {
    size_t count = 0, i = 0;
    for (; i + 8 <= length; i += 8)
        count += __builtin_popcountll(get_u64(bytes + i) & 0x8080808080808080);
    for (; i < length; i++)
        count += bytes[i] >> 7;
    return count;
}

static uint32_t next_scalar(JSString *text, int *index) {
    uint32_t c = string_getc(text, index);
    return is_surrogate(c) ? REPLACEMENT : c;
}

static size_t utf8_size(JSString *text) {
    if (!text->is_wide_char)
        return text->len + count_high_bytes(str8(text), text->len);
    size_t size = 0;
    for (int i = 0; i < text->len;)
        size += utf8_encode_len(next_scalar(text, &i));
    return size;
}

static void put_utf8(uint8_t *out, JSString *text, size_t size) {
    if (!text->is_wide_char && size == text->len) {
        memcpy(out, str8(text), size);
        return;
    }
    for (int i = 0; i < text->len;)
        out += utf8_encode(out, next_scalar(text, &i));
}

// One scalar. A bad sequence is consumed for as long as it could still have been a good one.
static uint32_t read_utf8(const uint8_t **at, const uint8_t *end) {
    uint32_t c = *(*at)++;
    if (c < 0x80)
        return c;
    if (c < 0xc2 || c > 0xf4)
        return REPLACEMENT;
    int left = c < 0xe0 ? 1 : c < 0xf0 ? 2 : 3;
    uint8_t low = c == 0xe0 ? 0xa0 : c == 0xf0 ? 0x90 : 0x80;
    uint8_t high = c == 0xed ? 0x9f : c == 0xf4 ? 0x8f : 0xbf;
    for (c &= 0x3f >> left; left > 0; left--, low = 0x80, high = 0xbf) {
        if (*at == end || **at < low || **at > high)
            return REPLACEMENT;
        c = c << 6 | (*(*at)++ & 0x3f);
    }
    return c;
}

static JSValue from_latin1(JSContext *ctx, const uint8_t *bytes, size_t length) {
    if (length > JS_STRING_LEN_MAX)
        return JS_ThrowRangeError(ctx, "Invalid string length");
    return length ? js_new_string8_len(ctx, (const char *)bytes, length) : js_empty_string(ctx->rt);
}

static JSValue from_utf8(JSContext *ctx, const uint8_t *bytes, size_t length) {
    if (count_high_bytes(bytes, length) == 0)
        return from_latin1(ctx, bytes, length);
    StringBuffer text;
    string_buffer_init(ctx, &text, min_uint32(length, JS_STRING_LEN_MAX));
    for (const uint8_t *end = bytes + length; bytes < end;)
        string_buffer_putc(&text, read_utf8(&bytes, end));
    return string_buffer_end(&text);
}

// The bytes that a typed array views.
static bool view(JSContext *ctx, JSValueConst value, uint8_t **bytes, size_t *length) {
    JSObject *array = get_typed_array(ctx, value);
    if (!array)
        return false;
    *bytes = array->u.array.u.uint8_ptr;
    *length = typed_array_is_oob(array)
                  ? 0
                  : array->u.array.count << typed_array_size_log2(array->class_id);
    return true;
}

static uint8_t *new_block(JSContext *ctx, size_t size) {
    return granted(js_malloc_rt(ctx->rt, size ? size : 1));
}

// Makes a Uint8Array that owns a block from `new_block`.
static JSValue adopt(JSContext *ctx, uint8_t *block, size_t size) {
    return JS_NewUint8Array(ctx, block, size, js_array_buffer_realloc, NULL, false);
}

#define TEXT_ARGUMENT(name, index)                                                                 \
    JSString *name = flatten(ctx, argv[index]);                                                    \
    if (!name)                                                                                     \
    return JS_EXCEPTION
#define BYTES_ARGUMENT(name, index)                                                                \
    uint8_t *name;                                                                                 \
    size_t name##_length;                                                                          \
    if (!view(ctx, argv[index], &name, &name##_length))                                            \
    return JS_EXCEPTION

NATIVE(native_utf8_length) {
    TEXT_ARGUMENT(text, 0);
    size_t size = utf8_size(text);
    drop(ctx, text);
    return js_number(size);
}

NATIVE(native_encode_utf8) {
    TEXT_ARGUMENT(text, 0);
    size_t size = utf8_size(text);
    uint8_t *block = new_block(ctx, size);
    put_utf8(block, text, size);
    drop(ctx, text);
    return adopt(ctx, block, size);
}

// `width` is the number of bytes that each code unit becomes.
static JSValue native_encode_units(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                                   int width) {
    TEXT_ARGUMENT(text, 0);
    size_t size = (size_t)text->len * width;
    uint8_t *block = new_block(ctx, size);
    for (int i = 0; i < text->len; i++) {
        if (width == 1)
            block[i] = string_get(text, i);
        else
            put_u16(block + 2 * i, string_get(text, i));
    }
    drop(ctx, text);
    return adopt(ctx, block, size);
}

NATIVE(native_decode_utf8) {
    BYTES_ARGUMENT(bytes, 0);
    return from_utf8(ctx, bytes, bytes_length);
}

NATIVE(native_decode_latin1) {
    BYTES_ARGUMENT(bytes, 0);
    return from_latin1(ctx, bytes, bytes_length);
}

NATIVE(native_decode_utf16) {
    BYTES_ARGUMENT(bytes, 0);
    StringBuffer text;
    string_buffer_init(ctx, &text, min_uint32(bytes_length / 2, JS_STRING_LEN_MAX));
    for (size_t i = 0; i + 1 < bytes_length; i += 2)
        string_buffer_putc16(&text, get_u16(bytes + i));
    return string_buffer_end(&text);
}

NATIVE(native_compare_bytes) {
    BYTES_ARGUMENT(a, 0);
    BYTES_ARGUMENT(b, 1);
    int order = memcmp(a, b, min_uint32(a_length, b_length));
    return js_int32(order ? (order > 0) - (order < 0)
                          : (a_length > b_length) - (a_length < b_length));
}

NATIVE(native_find_bytes) {
    uint32_t from;
    if (JS_ToUint32(ctx, &from, argv[2]))
        return JS_EXCEPTION;
    BYTES_ARGUMENT(bytes, 0);
    BYTES_ARGUMENT(needle, 1);
    const uint8_t *found = from > bytes_length
                               ? NULL
                               : memmem(bytes + from, bytes_length - from, needle, needle_length);
    return js_int32(found ? found - bytes : -1);
}

static const JSCFunctionListEntry text_natives[] = {
    JS_CFUNC_DEF("utf8Length", 1, native_utf8_length),
    JS_CFUNC_DEF("encodeUtf8", 1, native_encode_utf8),
    JS_CFUNC_MAGIC_DEF("encodeLatin1", 1, native_encode_units, 1),
    JS_CFUNC_MAGIC_DEF("encodeUtf16", 1, native_encode_units, 2),
    JS_CFUNC_DEF("decodeUtf8", 1, native_decode_utf8),
    JS_CFUNC_DEF("decodeLatin1", 1, native_decode_latin1),
    JS_CFUNC_DEF("decodeUtf16", 1, native_decode_utf16),
    JS_CFUNC_DEF("compareBytes", 2, native_compare_bytes),
    JS_CFUNC_DEF("findBytes", 3, native_find_bytes),
};
