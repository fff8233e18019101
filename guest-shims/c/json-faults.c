// Why `JSON.parse` failed, in V8's words. The text is read again, and only after the engine has
// refused it.

#define END_OF_TEXT -1
// How much of the text a message quotes on each side of the fault.
#define QUOTED 10

typedef struct {
    JSString *text;
    int at;
    // Once a fault is found: what was wrong, or null if it was just a character out of place.
    const char *fault;
} JsonScan;

static int next_char(JsonScan *scan) {
    return scan->at < scan->text->len ? string_get(scan->text, scan->at) : END_OF_TEXT;
}

static bool is_among(int c, const char *chars) {
    return c > 0 && c < 128 && strchr(chars, c);
}

static bool take_any(JsonScan *scan, const char *chars) {
    return is_among(next_char(scan), chars) && ++scan->at;
}

static bool take_run(JsonScan *scan, const char *chars) {
    int from = scan->at;
    while (take_any(scan, chars)) {
    }
    return scan->at > from;
}

static bool take_token(JsonScan *scan, const char *chars) {
    take_run(scan, " \t\r\n");
    return take_any(scan, chars);
}

static bool at_fault(JsonScan *scan, const char *fault) {
    scan->fault = fault;
    return false;
}

#define DIGITS "0123456789"

// From just after the opening quote.
static bool scan_string(JsonScan *scan) {
    while (!take_any(scan, "\"")) {
        if (next_char(scan) < ' ')
            return at_fault(scan, next_char(scan) == END_OF_TEXT
                                      ? "Unterminated string in"
                                      : "Bad control character in string literal in");
        if (!take_any(scan, "\\")) {
            scan->at++;
        } else if (take_any(scan, "u")) {
            for (int i = 0; i < 4; i++) {
                if (!take_any(scan, DIGITS "abcdefABCDEF"))
                    return at_fault(scan, "Bad Unicode escape in");
            }
        } else if (!take_any(scan, "\"\\/bfnrt")) {
            return at_fault(scan, next_char(scan) == END_OF_TEXT || next_char(scan) > 0xff
                                      ? NULL
                                      : "Bad escaped character in");
        }
    }
    return true;
}

static bool scan_number(JsonScan *scan) {
    take_any(scan, "-");
    if (take_any(scan, "0")) {
        if (is_among(next_char(scan), DIGITS))
            return false;
    } else if (!take_run(scan, DIGITS)) {
        return at_fault(scan, "No number after minus sign in");
    }
    if (take_any(scan, ".") && !take_run(scan, DIGITS))
        return at_fault(scan, "Unterminated fractional number in");
    if (!take_any(scan, "eE"))
        return true;
    take_any(scan, "+-");
    return take_run(scan, DIGITS) || at_fault(scan, "Exponent part is missing a number in");
}

// It goes no deeper than the engine's own parser did, with smaller frames.
static bool scan_value(JsonScan *scan) {
    if (take_token(scan, "\""))
        return scan_string(scan);
    if (take_any(scan, "[")) {
        if (take_token(scan, "]"))
            return true;
        do {
            if (!scan_value(scan))
                return false;
        } while (take_token(scan, ","));
        return take_any(scan, "]") || at_fault(scan, "Expected ',' or ']' after array element in");
    }
    if (take_any(scan, "{")) {
        if (take_token(scan, "}"))
            return true;
        for (bool first = true; first || take_token(scan, ","); first = false) {
            if (!take_token(scan, "\""))
                return at_fault(scan, first ? "Expected property name or '}' in"
                                            : "Expected double-quoted property name in");
            if (!scan_string(scan))
                return false;
            if (!take_token(scan, ":"))
                return at_fault(scan, "Expected ':' after property name in");
            if (!scan_value(scan))
                return false;
        }
        return take_any(scan, "}") || at_fault(scan, "Expected ',' or '}' after property value in");
    }
    int c = next_char(scan);
    if (is_among(c, "-" DIGITS))
        return scan_number(scan);
    for (const char *word = c == 't'   ? "true"
                            : c == 'f' ? "false"
                                       : "null";
         *word; word++, scan->at++) {
        if (next_char(scan) != *word)
            return false;
    }
    return true;
}

static JSValue throw_json_fault(JSContext *ctx, JsonScan *scan) {
    int c = next_char(scan), at = scan->at, length = scan->text->len;
    const char *fault = scan->fault
                            ?: c == '"'              ? "Unexpected string in"
                           : is_among(c, "-" DIGITS) ? "Unexpected number in"
                                                     : NULL;
    if (fault) {
        int line = 1, line_start = 0;
        for (int i = 0; i < at; i++) {
            int here = string_get(scan->text, i);
            if (here == '\n' ||
                (here == '\r' && !(i + 1 < at && string_get(scan->text, i + 1) == '\n')))
                line++, line_start = i + 1;
        }
        return JS_ThrowSyntaxError(ctx, "%s JSON at position %d (line %d column %d)", fault, at,
                                   line, at - line_start + 1);
    }
    if (c == END_OF_TEXT)
        return JS_ThrowSyntaxError(ctx, "Unexpected end of JSON input");

    // What a value that was never JSON turns into.
    static const char *const mistakes[] = {"undefined", "NaN", "Infinity", "[object Object]"};
    for (int i = 0; i < countof(mistakes); i++) {
        if (!scan->text->is_wide_char && length == strlen(mistakes[i]) &&
            memcmp(str8(scan->text), mistakes[i], length) == 0)
            return JS_ThrowSyntaxError(ctx, "\"%s\" is not valid JSON", mistakes[i]);
    }
    bool cuts_start = length > 2 * QUOTED && at >= QUOTED,
         cuts_end = length > 2 * QUOTED && at < length - QUOTED;
    StringBuffer out;
    string_buffer_init(ctx, &out, 80);
    string_buffer_puts8(&out, "Unexpected token '");
    string_buffer_putc16(&out, c);
    string_buffer_puts8(&out, cuts_start ? "', ...\"" : "', \"");
    string_buffer_concat(&out, scan->text, cuts_start ? at - QUOTED : 0,
                         cuts_end ? at + QUOTED : length);
    string_buffer_puts8(&out, cuts_end ? "\"... is not valid JSON" : "\" is not valid JSON");
    return throw_text(ctx, JS_SYNTAX_ERROR, string_buffer_end(&out));
}

// Replaces the pending error, unless it is about the stack and not the text.
static void reword_json_fault(JSContext *ctx, const char *chars, size_t length) {
    JSValueConst error = ctx->rt->current_exception;
    if (!JS_IsError(error) || JS_VALUE_GET_OBJ(error)->shape->proto !=
                                  JS_VALUE_GET_OBJ(ctx->native_error_proto[JS_SYNTAX_ERROR]))
        return;
    JSValue text = JS_NewStringLen(ctx, chars, length);
    JsonScan scan = {JS_VALUE_GET_STRING(text)};
    if (scan_value(&scan)) {
        take_run(&scan, " \t\r\n");
        scan.fault = "Unexpected non-whitespace character after";
    }
    throw_json_fault(ctx, &scan);
    JS_FreeValue(ctx, text);
}
