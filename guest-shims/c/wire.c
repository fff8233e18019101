// Host calls, and the MessagePack that carries JavaScript values through them.

// With `id` 0, blocks until the call is done; otherwise starts it. Gives the size of the reply,
// negated for a fault.
IMPORT("call")
int32_t host_call(const char *name, size_t name_length, const uint8_t *args, size_t length,
                  uint32_t id);
// Gives the size of the next finished call's reply, or 0 if the time ran out first.
IMPORT("wait") int32_t host_wait(double timeout_ms);
// Copies the latest reply.
IMPORT("take") void host_take(void *into);
IMPORT("log") void host_log(int fd, const uint8_t *bytes, size_t length);

enum {
    FIXMAP = 0x80,
    FIXARRAY = 0x90,
    FIXSTR = 0xa0,
    NIL = 0xc0,
    FALSE_TAG = 0xc2,
    TRUE_TAG,
    BIN8,
    BIN16,
    BIN32,
    FLOAT32 = 0xca,
    FLOAT64,
    UINT8,
    UINT16,
    UINT32,
    UINT64,
    INT8,
    INT16,
    INT32,
    INT64,
    STR8 = 0xd9,
    STR16,
    STR32,
    ARRAY16,
    ARRAY32,
    MAP16,
    MAP32,
};

#define MAX_WIRE_DEPTH 16

static uint8_t *extend(DynBuf *out, size_t size) {
    if (dbuf_claim(out, size))
        host_out_of_memory();
    out->size += size;
    return out->buf + out->size - size;
}

static void put_tagged(DynBuf *out, uint8_t tag, uint64_t number, int width) {
    uint8_t *at = extend(out, 1 + width);
    *at = tag;
    for (; width > 0; width--, number >>= 8)
        at[width] = number;
}

static int pack(JSContext *ctx, DynBuf *out, JSValueConst value, int depth);

static int pack_and_free(JSContext *ctx, DynBuf *out, JSValue value, int depth) {
    int result = JS_IsException(value) ? -1 : pack(ctx, out, value, depth);
    JS_FreeValue(ctx, value);
    return result;
}

static int pack_object(JSContext *ctx, DynBuf *out, JSValueConst object, int depth) {
    uint8_t *bytes;
    size_t size;
    uint32_t count;
    int result = 0;
    if (JS_GetTypedArrayType(object) >= 0 && view(ctx, object, &bytes, &size)) {
        put_tagged(out, BIN32, size, 4);
        memcpy(extend(out, size), bytes, size);
    } else if (JS_IsArray(object)) {
        if (js_get_length32(ctx, &count, object))
            return -1;
        put_tagged(out, ARRAY32, count, 4);
        for (uint32_t i = 0; i < count && !result; i++)
            result = pack_and_free(ctx, out, JS_GetPropertyUint32(ctx, object, i), depth + 1);
    } else {
        JSPropertyEnum *keys;
        if (JS_GetOwnPropertyNames(ctx, &keys, &count, object,
                                   JS_GPN_STRING_MASK | JS_GPN_ENUM_ONLY))
            return -1;
        put_tagged(out, MAP32, count, 4);
        for (uint32_t i = 0; i < count && !result; i++)
            result = pack_and_free(ctx, out, JS_AtomToString(ctx, keys[i].atom), depth + 1) ||
                     pack_and_free(ctx, out, JS_GetProperty(ctx, object, keys[i].atom), depth + 1);
        js_free_prop_enum(ctx, keys, count);
    }
    return result;
}

static int pack(JSContext *ctx, DynBuf *out, JSValueConst value, int depth) {
    if (JS_IsUndefined(value) || JS_IsNull(value)) {
        put_tagged(out, NIL, 0, 0);
    } else if (JS_IsBool(value)) {
        put_tagged(out, JS_VALUE_GET_BOOL(value) ? TRUE_TAG : FALSE_TAG, 0, 0);
    } else if (JS_IsNumber(value)) {
        JSFloat64Union number;
        JS_ToFloat64(ctx, &number.d, value);
        bool whole = fabs(number.d) <= MAX_SAFE_INTEGER && number.d == trunc(number.d) &&
                     number.u64 != 1ull << 63;
        put_tagged(out,
                   !whole         ? FLOAT64
                   : number.d < 0 ? INT64
                                  : UINT64,
                   whole ? (int64_t)number.d : number.u64, 8);
    } else if (JS_IsString(value)) {
        JSString *text = flatten(ctx, value);
        if (!text)
            return -1;
        size_t size = utf8_size(text);
        put_tagged(out, STR32, size, 4);
        put_utf8(extend(out, size), text, size);
        drop(ctx, text);
    } else if (JS_IsObject(value) && depth < MAX_WIRE_DEPTH) {
        return pack_object(ctx, out, value, depth);
    } else {
        JS_ThrowTypeError(ctx, "this value cannot be passed to the host");
        return -1;
    }
    return 0;
}

// Replies come from the host, so reading them checks nothing.
static uint64_t read_number(const uint8_t **at, int width) {
    uint64_t number = 0;
    while (width-- > 0)
        number = number << 8 | *(*at)++;
    return number;
}

static JSValue unpack(JSContext *ctx, const uint8_t **at);

static JSValue unpack_text(JSContext *ctx, const uint8_t **at, size_t size) {
    *at += size;
    return from_utf8(ctx, *at - size, size);
}

static JSValue unpack_array(JSContext *ctx, const uint8_t **at, uint32_t count) {
    JSValue array = JS_NewArray(ctx);
    for (uint32_t i = 0; i < count; i++)
        JS_DefinePropertyValueUint32(ctx, array, i, unpack(ctx, at), JS_PROP_C_W_E);
    return array;
}

static JSValue unpack_map(JSContext *ctx, const uint8_t **at, uint32_t count) {
    JSValue object = JS_NewObject(ctx);
    while (count-- > 0) {
        JSValue key = unpack(ctx, at);
        JS_DefinePropertyValueValue(ctx, object, key, unpack(ctx, at), JS_PROP_C_W_E);
    }
    return object;
}

static JSValue unpack(JSContext *ctx, const uint8_t **at) {
    uint8_t tag = *(*at)++;
    switch (tag) {
    case FIXMAP ... FIXARRAY - 1: return unpack_map(ctx, at, tag - FIXMAP);
    case FIXARRAY ... FIXSTR - 1: return unpack_array(ctx, at, tag - FIXARRAY);
    case FIXSTR ... NIL - 1: return unpack_text(ctx, at, tag - FIXSTR);
    case NIL: return JS_NULL;
    case FALSE_TAG ... TRUE_TAG: return js_bool(tag == TRUE_TAG);
    case BIN8 ... BIN32: {
        size_t size = read_number(at, 1 << (tag - BIN8));
        *at += size;
        return JS_NewUint8ArrayCopy(ctx, *at - size, size);
    }
    case FLOAT32:
        return js_number((union {
                             uint32_t bits;
                             float f;
                         }){read_number(at, 4)}
                             .f);
    case FLOAT64: return js_number((JSFloat64Union){.u64 = read_number(at, 8)}.d);
    case UINT8 ... UINT64: return js_number(read_number(at, 1 << (tag - UINT8)));
    case INT8 ... INT64: {
        int width = 1 << (tag - INT8), spare = 64 - 8 * width;
        return js_number((int64_t)(read_number(at, width) << spare) >> spare);
    }
    case STR8 ... STR32: return unpack_text(ctx, at, read_number(at, 1 << (tag - STR8)));
    case ARRAY16 ... ARRAY32: return unpack_array(ctx, at, read_number(at, 2 << (tag - ARRAY16)));
    case MAP16 ... MAP32: return unpack_map(ctx, at, read_number(at, 2 << (tag - MAP16)));
    default: return js_int32((int8_t)tag);
    }
}

static JSValue take_reply(JSContext *ctx, size_t size) {
    uint8_t *reply = new_block(ctx, size);
    host_take(reply);
    if (*reply == BIN32) {
        // A large buffer is kept where it landed, so that the script is not charged for it twice.
        memmove(reply, reply + 5, size - 5);
        return adopt(ctx, reply, size - 5);
    }
    const uint8_t *at = reply;
    JSValue value = unpack(ctx, &at);
    js_free(ctx, reply);
    return value;
}

static JSValue fault_to_error;

static JSValue call_host(JSContext *ctx, const char *name, uint32_t id, int count,
                         JSValueConst *args) {
    DynBuf out;
    js_dbuf_init(ctx, &out);
    dbuf_claim(&out, 240);
    put_tagged(&out, ARRAY32, count, 4);
    int failed = 0;
    for (int i = 0; i < count && !failed; i++)
        failed = pack(ctx, &out, args[i], 0);
    int32_t size = failed ? 0 : host_call(name, strlen(name), out.buf, out.size, id);
    dbuf_free(&out);
    if (size >= 0)
        return failed ? JS_EXCEPTION : size ? take_reply(ctx, size) : JS_UNDEFINED;
    JSValue fault = take_reply(ctx, -size);
    JSValue error = JS_Call(ctx, fault_to_error, JS_UNDEFINED, 1, &fault);
    JS_FreeValue(ctx, fault);
    return JS_IsException(error) ? error : JS_Throw(ctx, error);
}

static JSValue call_named(JSContext *ctx, uint32_t id, int count, JSValueConst *name_and_args) {
    const char *name = JS_ToCString(ctx, name_and_args[0]);
    if (!name)
        return JS_EXCEPTION;
    JSValue result = call_host(ctx, name, id, count - 1, name_and_args + 1);
    JS_FreeCString(ctx, name);
    return result;
}

NATIVE(native_call) {
    return call_named(ctx, 0, argc, argv);
}
NATIVE(native_start) {
    return call_named(ctx, JS_VALUE_GET_INT(argv[0]), argc - 1, argv + 1);
}

NATIVE(native_wait) {
    double timeout;
    if (JS_ToFloat64(ctx, &timeout, argv[0]))
        return JS_EXCEPTION;
    int32_t size = host_wait(timeout);
    return size ? take_reply(ctx, size) : JS_NULL;
}

NATIVE(native_on_fault) {
    fault_to_error = js_dup(argv[0]);
    return JS_UNDEFINED;
}

// The host takes this much at a time, so that a deadline can fall in the middle of a huge write.
#define LOG_PIECE (64 << 10)

static void log_in_pieces(int fd, const uint8_t *bytes, size_t length) {
    for (size_t done = 0; done < length; done += LOG_PIECE)
        host_log(fd, bytes + done, min_uint32(length - done, LOG_PIECE));
}

NATIVE(native_write) {
    int fd = JS_VALUE_GET_INT(argv[0]);
    if (!JS_IsString(argv[1])) {
        BYTES_ARGUMENT(bytes, 1);
        log_in_pieces(fd, bytes, bytes_length);
        return JS_UNDEFINED;
    }
    TEXT_ARGUMENT(text, 1);
    size_t size = utf8_size(text);
    uint8_t *block = new_block(ctx, size);
    put_utf8(block, text, size);
    drop(ctx, text);
    log_in_pieces(fd, block, size);
    js_free(ctx, block);
    return JS_UNDEFINED;
}

static const JSCFunctionListEntry wire_natives[] = {
    JS_CFUNC_DEF("call", 1, native_call),   JS_CFUNC_DEF("start", 2, native_start),
    JS_CFUNC_DEF("wait", 1, native_wait),   JS_CFUNC_DEF("onFault", 1, native_on_fault),
    JS_CFUNC_DEF("write", 2, native_write),
};
