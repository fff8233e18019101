// Errors whose message quotes a value, as V8's do.

// Takes `message`, which may be of any length and hold any character.
static JSValue throw_text(JSContext *ctx, int kind, JSValue message) {
    JSStackFrame *frame = ctx->rt->current_stack_frame;
    JSValue error = JS_MakeError2(ctx, kind, false, "");
    JS_DefinePropertyValue(ctx, error, JS_ATOM_message, message,
                           JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
    // The interpreter adds the stack of an error that is thrown inside it.
    if (!frame || !bytecode_of(frame))
        build_backtrace(ctx, error, JS_UNDEFINED, NULL, 0, 0, 0);
    return JS_Throw(ctx, error);
}

// Each `%` in `wording` stands for the next value. Showing one runs none of the script's code.
static JSValue throw_about(JSContext *ctx, int kind, const char *wording, ...) {
    StringBuffer out;
    string_buffer_init(ctx, &out, 64);
    va_list values;
    va_start(values, wording);
    for (; *wording; wording++) {
        JSValueConst value = *wording == '%' ? va_arg(values, JSValue) : JS_UNDEFINED;
        if (*wording != '%')
            string_buffer_putc8(&out, *wording);
        else if (JS_IsObject(value))
            string_buffer_puts8(&out, JS_IsArray(value) ? "[object Array]" : "#<Object>");
        else
            string_buffer_concat_value_free(
                &out, JS_IsSymbol(value) ? js_symbol_toString(ctx, value, 0, NULL) : js_dup(value));
    }
    va_end(values);
    JSValue message = string_buffer_end(&out);
    return JS_IsException(message) ? message : throw_text(ctx, kind, message);
}

// Rewords the error of a pattern that does not compile.
static void throw_bad_pattern(JSContext *ctx, JSValueConst pattern, JSValueConst flags,
                              const char *fault) {
    static const char *const wordings[][2] = {
        {"expecting ')'", "Unterminated group"},
        {"extraneous characters at the end", "Unmatched ')'"},
        {"unexpected end", "Unterminated character class"},
        {"nothing to repeat", "Nothing to repeat"},
        {"invalid group", "Invalid group"},
        {"invalid group name", "Invalid capture group name"},
        {"duplicate group name", "Duplicate capture group name"},
        {"invalid class range", "Range out of order in character class"},
        {"invalid repetition count", "numbers out of order in {} quantifier"},
        {"invalid escape sequence in regular expression", "Invalid escape"},
        {"unknown unicode property name", "Invalid property name"},
    };
    for (int i = 0; i < countof(wordings); i++)
        fault = strcmp(fault, wordings[i][0]) == 0 ? wordings[i][1] : fault;
    JSValue reason = JS_NewString(ctx, fault), none = js_empty_string(ctx->rt);
    throw_about(ctx, JS_SYNTAX_ERROR, "Invalid regular expression: /%/%: %", pattern,
                JS_IsString(flags) ? flags : none, reason);
    JS_FreeValue(ctx, reason);
    JS_FreeValue(ctx, none);
}
