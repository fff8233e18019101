// Local time, and the edges of `Date.parse` at which the engine and V8 part.

static int64_t utc_offset_ms(double time, bool is_local) {
    JSValue args[] = {js_float64(time), js_bool(is_local)};
    JSValue offset = call_host(context, "process.utcOffset", 0, 2, args);
    if (JS_IsException(offset))
        JS_FreeValue(context, JS_GetException(context));
    return JS_VALUE_GET_TAG(offset) == JS_TAG_INT ? JS_VALUE_GET_INT(offset) : 0;
}

// In `shape`, 9 stands for any digit.
static bool starts_like(const uint8_t *text, const char *shape) {
    for (; *shape; shape++, text++) {
        if (*shape == '9' ? !is_digit(*text) : *text != *shape)
            return false;
    }
    return true;
}

// Respells an ISO date that V8 reads and the engine would not, and empties one that V8 refuses.
static void respell_date(uint8_t *text) {
    size_t length = strlen((char *)text);
    bool refused = starts_like(text, "9999-00") || starts_like(text, "9999-99-00");
    if (starts_like(text, "9999-99-99T") || starts_like(text, "9999-99-99t")) {
        text[10] = 'T';
        if (text[length - 1] == 'z')
            text[length - 1] = 'Z';
        refused |= memchr(text, ',', length) || starts_like(text + length - 3, "+99") || starts_like(text + length - 3, "-99");
    }
    if (refused)
        *text = 0;
}
