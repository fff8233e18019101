// Array.prototype.join. As on V8, an array that is met again while it is being joined gives no
// text.

typedef struct Joining {
    JSValueConst array;
    struct Joining *outer;
} Joining;

static JSValue join_once(JSContext *ctx, JSValueConst array, int argc, JSValueConst *argv,
                         int is_locale) {
    static Joining *innermost;
    for (Joining *open = innermost; open; open = open->outer)
        if (js_same_value(ctx, open->array, array))
            return js_empty_string(ctx->rt);
    Joining own = {array, innermost};
    innermost = &own;
    JSValue text = js_array_join(ctx, array, argc, argv, is_locale);
    innermost = own.outer;
    return text;
}
