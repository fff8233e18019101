// Short ways through JSON for plain data. Each gives the engine's own answer, or declines before
// any script could tell.

// Up to this many digits, an integer is exact as a double and no two decimals share a double.
#define EXACT_DIGITS 15

// The engine's reader rounds correctly only up to 38 digits. The C library's is slow: it emulates
// 128-bit floats.
static bool is_long_decimal(size_t length) {
    return length > 38;
}

// Set while `readJson` parses. It takes no reviver, so no script runs meanwhile.
static bool keeps_digits;

// A number, or a BigInt if the double would not give these digits back.
static JSValue keep_digits(double number, const char *text, size_t length) {
    char digits[32];
    JSDTOATempMem scratch;
    bool is_integer = strspn(text, "-0123456789") >= length;
    if (!is_integer || (js_dtoa(digits, number, 10, 0, JS_DTOA_FORMAT_FREE, &scratch) == length &&
                        !memcmp(digits, text, length)))
        return js_number(number);
    // The parser takes a number from its token without a reference, and then frees the token.
    return js_dup(JS_StringToBigInt(context, js_new_string8_len(context, text, length)));
}

// A number whose syntax the engine has checked.
static JSValue read_json_number(const uint8_t *text, const uint8_t *end) {
    const uint8_t *first = text + (*text == '-'), *at = first;
    if (end - first <= EXACT_DIGITS) {
        double digits = 0, scale = 1;
        for (; is_digit(*at); at++)
            digits = digits * 10 + (*at - '0');
        for (at += *at == '.' && at < end; at < end && is_digit(*at); at++, scale *= 10)
            digits = digits * 10 + (*at - '0');
        if (at == end)
            return js_number((*text == '-' ? -digits : digits) / scale);
    }
    JSATODTempMem scratch;
    const char *chars = (const char *)text;
    double number =
        is_long_decimal(end - text) ? strtod(chars, NULL) : js_atod(chars, NULL, 10, 0, &scratch);
    return keeps_digits && fabs(number) > MAX_SAFE_INTEGER ? keep_digits(number, chars, end - text)
                                                           : js_number(number);
}

// Takes a string of unescaped ASCII as the next token. The text ends in a NUL.
static bool read_plain_string(JSParseState *parser, const uint8_t **start) {
    const uint8_t *end = *start;
    while (*end >= ' ' && *end < 0x80 && *end != '"' && *end != '\\')
        end++;
    if (*end != '"')
        return false;
    parser->token.val = TOK_STRING;
    parser->token.u.str.sep = '"';
    parser->token.u.str.str = js_new_string8_len(parser->ctx, (const char *)*start, end - *start);
    *start = end + 1;
    return true;
}

#define MAX_PLAIN_DEPTH 64

typedef struct {
    StringBuffer text;
    // Declines all that JSON would drop or change, and a `__proto__` key.
    bool strict;
    int max_length;
    int depth;
    JSObject *holders[MAX_PLAIN_DEPTH];
} PlainWriter;

static void put_char(PlainWriter *out, char c) {
    if (out->text.len < out->text.size && !out->text.is_wide_char)
        str8(out->text.str)[out->text.len++] = c;
    else
        string_buffer_putc8(&out->text, c);
}

static void put_chars(PlainWriter *out, const char *chars, int count) {
    for (int i = 0; i < count; i++)
        put_char(out, chars[i]);
}

static void put_number(PlainWriter *out, double number) {
    char digits[32];
    // Most fractions, such as prices, have few places, and need no search for their shortest form.
    double size = fabs(number), millionths = rint(size * 1e6);
    if (size == 0 || size >= 1e9 || millionths / 1e6 != size) {
        JSDTOATempMem scratch;
        return put_chars(out, digits,
                         js_dtoa(digits, number, 10, 0, JS_DTOA_FORMAT_FREE, &scratch));
    }
    if (number < 0)
        put_char(out, '-');
    put_chars(out, digits, u32toa(digits, (uint64_t)millionths / 1000000));
    int count = u32toa(digits, (uint64_t)millionths % 1000000 + 1000000);
    while (digits[count - 1] == '0')
        count--;
    digits[0] = '.';
    put_chars(out, digits, count > 1 ? count : 0);
}

static bool put_string(PlainWriter *out, JSString *string) {
    // No character takes more than six.
    if (out->text.len + 6ll * string->len > JS_STRING_LEN_MAX / 2 ||
        out->text.len + string->len > out->max_length)
        return false;
    put_char(out, '"');
    int from = 0;
    for (int at = 0; at < string->len;) {
        int c = string->is_wide_char ? string_getc(string, &at) : str8(string)[at++];
        if (c >= ' ' && c != '"' && c != '\\' && !is_surrogate(c))
            continue;
        if (out->strict && is_surrogate(c))
            return false;
        string_buffer_concat(&out->text, string, from, at - 1);
        from = at;
        static const char letters[128] = {['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f',
                                          ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\'};
        char escape[8] = {'\\', c < 128 ? letters[c] : 0};
        put_chars(out, escape, escape[1] ? 2 : snprintf(escape, sizeof(escape), "\\u%04x", c));
    }
    string_buffer_concat(&out->text, string, from, string->len);
    put_char(out, '"');
    return true;
}

static bool put_value(PlainWriter *out, JSValueConst value);

static bool put_elements(PlainWriter *out, JSObject *array) {
    JSValueConst length = array->prop[0].u.value;
    if (!array->fast_array || JS_VALUE_GET_TAG(length) != JS_TAG_INT ||
        JS_VALUE_GET_INT(length) != array->u.array.count)
        return false;
    put_char(out, '[');
    for (uint32_t i = 0; i < array->u.array.count; i++) {
        if (i > 0)
            put_char(out, ',');
        if (!put_value(out, array->u.array.u.values[i]))
            return false;
    }
    put_char(out, ']');
    return true;
}

static bool put_members(PlainWriter *out, JSObject *object) {
    JSContext *ctx = out->text.ctx;
    put_char(out, '{');
    int start = out->text.len;
    for (int i = 0; i < object->shape->prop_count; i++) {
        JSShapeProperty *key = &get_shape_prop(object->shape)[i];
        if (key->atom == JS_ATOM_NULL || !(key->flags & JS_PROP_ENUMERABLE))
            continue;
        // Keys that are indexes come first, in order of size.
        uint32_t index;
        if (key->flags & JS_PROP_TMASK || JS_AtomIsArrayIndex(ctx, &index, key->atom))
            return false;
        JSString *name = ctx->rt->atom_array[key->atom];
        JSValueConst value = object->prop[i].u.value;
        if (name->atom_type != JS_ATOM_TYPE_STRING || (JS_IsUndefined(value) && !out->strict))
            continue;
        if (out->text.len > start)
            put_char(out, ',');
        if ((out->strict && key->atom == JS_ATOM___proto__) || !put_string(out, name))
            return false;
        put_char(out, ':');
        if (!put_value(out, value))
            return false;
    }
    put_char(out, '}');
    return true;
}

// An array or an object literal, with no `toJSON` of its own or inherited.
static bool is_plain(JSContext *ctx, JSObject *object) {
    JSObject *link = object->shape->proto;
    bool usual = link == JS_VALUE_GET_OBJ(ctx->class_proto[object->class_id]);
    if (!(object->class_id == JS_CLASS_ARRAY && usual) &&
        !(object->class_id == JS_CLASS_OBJECT && (usual || !link)))
        return false;
    for (link = object; link; link = link->shape->proto) {
        if ((link->class_id != JS_CLASS_OBJECT && link->class_id != JS_CLASS_ARRAY) ||
            find_own_property1(link, JS_ATOM_toJSON))
            return false;
    }
    return true;
}

static bool put_object(PlainWriter *out, JSObject *object) {
    if (out->depth == MAX_PLAIN_DEPTH || !is_plain(out->text.ctx, object))
        return false;
    for (int i = 0; i < out->depth; i++) {
        if (out->holders[i] == object)
            return false;
    }
    out->holders[out->depth++] = object;
    bool written =
        object->class_id == JS_CLASS_ARRAY ? put_elements(out, object) : put_members(out, object);
    out->depth--;
    return written;
}

static bool put_value(PlainWriter *out, JSValueConst value) {
    if (out->text.len > out->max_length)
        return false;
    char digits[16];
    switch (JS_VALUE_GET_NORM_TAG(value)) {
    case JS_TAG_OBJECT: return put_object(out, JS_VALUE_GET_OBJ(value));
    case JS_TAG_STRING: return put_string(out, JS_VALUE_GET_STRING(value));
    case JS_TAG_SHORT_BIG_INT:
    case JS_TAG_BIG_INT:
        // `JSON.stringify` refuses it.
        if (!out->strict || out->text.len > JS_STRING_LEN_MAX / 4)
            return false;
        string_buffer_concat_value(&out->text, value);
        return true;
    case JS_TAG_STRING_ROPE: {
        JSValue flat = JS_ToString(out->text.ctx, value);
        bool written = put_string(out, JS_VALUE_GET_STRING(flat));
        JS_FreeValue(out->text.ctx, flat);
        return written;
    }
    case JS_TAG_INT: put_chars(out, digits, i32toa(digits, JS_VALUE_GET_INT(value))); return true;
    case JS_TAG_BOOL:
        put_chars(out, JS_VALUE_GET_BOOL(value) ? "true" : "false",
                  JS_VALUE_GET_BOOL(value) ? 4 : 5);
        return true;
    case JS_TAG_FLOAT64:
        if (isfinite(JS_VALUE_GET_FLOAT64(value))) {
            put_number(out, JS_VALUE_GET_FLOAT64(value));
            return true;
        }
        // fall through
    case JS_TAG_UNDEFINED:
        if (out->strict)
            return false;
        // fall through
    case JS_TAG_NULL: put_chars(out, "null", 4); return true;
    default: return false;
    }
}

// The JSON of an array or an object, or undefined. The length stays far enough below the engine's
// limit that no write fails.
static JSValue write_plain(JSContext *ctx, JSValueConst value, bool strict, int max_length) {
    if (!JS_IsObject(value))
        return JS_UNDEFINED;
    PlainWriter out;
    out.strict = strict;
    out.max_length = min_int(max_length, JS_STRING_LEN_MAX / 2);
    out.depth = 0;
    string_buffer_init(ctx, &out.text, 64);
    if (put_value(&out, value) && out.text.len <= out.max_length)
        return string_buffer_end(&out.text);
    string_buffer_free(&out.text);
    return JS_UNDEFINED;
}

NATIVE(native_plain_json) {
    int max_length;
    return JS_ToInt32Sat(ctx, &max_length, argv[1]) ? JS_EXCEPTION
                                                    : write_plain(ctx, argv[0], true, max_length);
}

NATIVE(native_read_json) {
    keeps_digits = true;
    JSValue value = js_json_parse(ctx, JS_UNDEFINED, 1, (JSValueConst[]){argv[0], JS_UNDEFINED});
    keeps_digits = false;
    return value;
}

static const JSCFunctionListEntry json_natives[] = {
    JS_CFUNC_DEF("readJson", 1, native_read_json),
    JS_CFUNC_DEF("plainJson", 2, native_plain_json),
};
