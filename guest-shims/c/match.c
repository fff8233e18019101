// The latest successful match of any regular expression, for `RegExp.$1` and its kin.

static struct {
    JSValue subject;
    // The start and end of the match, of groups 1 to 9, and of the last group; -1 where one did not
    // take part.
    int32_t bounds[22];
} latest = {JS_UNDEFINED};

static void remember_match(JSContext *ctx, JSValueConst subject, uint8_t **capture, int count) {
    JSString *text = JS_VALUE_GET_STRING(subject);
    set_value(ctx, &latest.subject, js_dup(subject));
    for (int i = 0; i < countof(latest.bounds); i++) {
        int group = i / 2 < 10 ? i / 2 : count > 1 ? count - 1 : count;
        uint8_t *at = group < count ? capture[2 * group + i % 2] : NULL;
        latest.bounds[i] = at ? (at - str8(text)) >> text->is_wide_char : -1;
    }
}

NATIVE(native_latest_match) {
    JSValue parts[1 + countof(latest.bounds)];
    parts[0] = JS_IsUndefined(latest.subject) ? js_empty_string(ctx->rt) : js_dup(latest.subject);
    for (int i = 0; i < countof(latest.bounds); i++)
        parts[1 + i] = js_int32(latest.bounds[i]);
    return JS_NewArrayFrom(ctx, countof(parts), parts);
}

static const JSCFunctionListEntry match_natives[] = {
    JS_CFUNC_DEF("latestMatch", 0, native_latest_match),
};
