// Local time, and `Date.parse`.

static int64_t utc_offset_ms(double time, bool is_local) {
    JSValue args[] = {js_float64(time), js_bool(is_local)};
    JSValue offset = call_host(context, "process.utcOffset", 0, 2, args);
    if (JS_IsException(offset))
        JS_FreeValue(context, JS_GetException(context));
    return JS_VALUE_GET_TAG(offset) == JS_TAG_INT ? JS_VALUE_GET_INT(offset) : 0;
}

// `Date.parse` reads as much as it can in the ISO format, and the rest by the loose rules that V8
// has always had.

typedef enum {
    DATE_END,
    DATE_NUMBER,
    DATE_SYMBOL,
    DATE_SPACE,
    DATE_WORD,
    DATE_MONTH,
    DATE_MERIDIEM,
    DATE_ZONE,
    DATE_T,
    DATE_OTHER
} DateTokenKind;

typedef struct {
    DateTokenKind kind;
    int length, value;
} DateToken;

#define UNSET INT32_MAX
#define MOST_DATE_DIGITS 9

typedef struct {
    JSString *text;
    int at;
    DateToken next;
    int day[3], day_parts, named_month;
    int time[4], time_parts, meridiem;
    int zone_sign, zone_hours, zone_minutes;
    bool is_iso;
} DateReader;

static int date_char(DateReader *reader) {
    return reader->at < reader->text->len ? string_get(reader->text, reader->at) : 0;
}

static bool is_word_char(int c) {
    return c >= 'A' && (!lre_is_space(c) || c == 0x2028 || c == 0x2029);
}

// Only a month may be longer than its first three letters.
static DateToken date_word(DateReader *reader) {
    static const char months[][4] = {"jan", "feb", "mar", "apr", "may", "jun",
                                     "jul", "aug", "sep", "oct", "nov", "dec"};
    static const struct {
        char name[4];
        DateTokenKind kind;
        int value;
    } words[] = {
        {"am", DATE_MERIDIEM, 0}, {"pm", DATE_MERIDIEM, 12}, {"t", DATE_T, 0},
        {"ut", DATE_ZONE, 0},     {"utc", DATE_ZONE, 0},     {"z", DATE_ZONE, 0},
        {"gmt", DATE_ZONE, 0},    {"edt", DATE_ZONE, -4},    {"est", DATE_ZONE, -5},
        {"cdt", DATE_ZONE, -5},   {"cst", DATE_ZONE, -6},    {"mdt", DATE_ZONE, -6},
        {"mst", DATE_ZONE, -7},   {"pdt", DATE_ZONE, -7},    {"pst", DATE_ZONE, -8},
    };
    char start[4] = {0};
    int length = 0;
    for (int c; is_word_char(c = date_char(reader)); reader->at++, length++) {
        if (length < 3)
            start[length] = c < 128 ? c | 0x20 : '?';
    }
    for (int i = 0; i < countof(months); i++) {
        if (!strcmp(start, months[i]))
            return (DateToken){DATE_MONTH, length, i + 1};
    }
    for (int i = 0; i < countof(words) && length <= 3; i++) {
        if (!strcmp(start, words[i].name))
            return (DateToken){words[i].kind, length, words[i].value};
    }
    return (DateToken){DATE_WORD, length};
}

static DateToken scan_date(DateReader *reader) {
    int c = date_char(reader), start = reader->at;
    if (c == 0)
        return (DateToken){DATE_END};
    if (is_word_char(c))
        return date_word(reader);
    if (is_digit(c)) {
        int value = 0;
        for (int digits = 0; is_digit(c = date_char(reader)); reader->at++) {
            if (digits < MOST_DATE_DIGITS)
                value = value * 10 + c - '0';
            digits += value > 0;
        }
        return (DateToken){DATE_NUMBER, reader->at - start, value};
    }
    reader->at++;
    if (c < 128 && strchr(":-+.)", c))
        return (DateToken){DATE_SYMBOL, 1, c};
    // Brackets hold a comment.
    for (int depth = c == '(', inner; depth > 0 && (inner = date_char(reader)); reader->at++)
        depth += (inner == '(') - (inner == ')');
    return (DateToken){lre_is_space(c) ? DATE_SPACE : DATE_OTHER};
}

static DateToken take_date_token(DateReader *reader) {
    DateToken token = reader->next;
    reader->next = scan_date(reader);
    return token;
}

static bool is_date_symbol(DateToken token, char symbol) {
    return token.kind == DATE_SYMBOL && token.value == symbol;
}
static bool is_date_sign(DateToken token) {
    return is_date_symbol(token, '+') || is_date_symbol(token, '-');
}
static bool is_z(DateToken token) {
    return token.kind == DATE_ZONE && token.length == 1;
}
static int sign_of(DateToken token) {
    return token.value == '-' ? -1 : 1;
}

static bool skip_symbol(DateReader *reader, char symbol) {
    bool is_next = is_date_symbol(reader->next, symbol);
    if (is_next)
        take_date_token(reader);
    return is_next;
}

// Takes a number of exactly this many digits and in this range, and adds it to `parts`.
static bool take_digits(DateReader *reader, int length, int least, int most, int *parts,
                        int *count) {
    DateToken next = reader->next;
    bool fits = next.kind == DATE_NUMBER && next.length == length && next.value >= least &&
                next.value <= most;
    if (fits)
        parts[(*count)++] = take_date_token(reader).value;
    return fits;
}

static int milliseconds_of(DateToken fraction) {
    int value = fraction.value;
    for (int length = fraction.length; length < 3; length++)
        value *= 10;
    for (int length = min_int(fraction.length, MOST_DATE_DIGITS); length > 3; length--)
        value /= 10;
    return value;
}

static void set_zone(DateReader *reader, int sign, int hours, int minutes) {
    reader->zone_sign = sign;
    reader->zone_hours = hours;
    reader->zone_minutes = minutes;
}

// What follows the `T`, to the end of the text.
static bool read_iso_time(DateReader *reader) {
    int *time = reader->time, *parts = &reader->time_parts;
    if (!take_digits(reader, 2, 0, 24, time, parts) || !skip_symbol(reader, ':'))
        return false;
    int most = time[0] == 24 ? 0 : 59;
    if (!take_digits(reader, 2, 0, most, time, parts))
        return false;
    if (skip_symbol(reader, ':')) {
        if (!take_digits(reader, 2, 0, most, time, parts))
            return false;
        if (skip_symbol(reader, '.')) {
            if (reader->next.kind != DATE_NUMBER || (most == 0 && reader->next.value > 0))
                return false;
            time[(*parts)++] = milliseconds_of(take_date_token(reader));
        }
    }
    if (is_z(reader->next)) {
        take_date_token(reader);
        set_zone(reader, 1, 0, 0);
    } else if (is_date_sign(reader->next)) {
        int sign = sign_of(take_date_token(reader)), offset[2], count = 0;
        if (take_digits(reader, 4, 0, 2359, offset, &count))
            set_zone(reader, sign, offset[0] / 100, offset[0] % 100);
        else if (take_digits(reader, 2, 0, 23, offset, &count) && skip_symbol(reader, ':') &&
                 take_digits(reader, 2, 0, 59, offset, &count))
            set_zone(reader, sign, offset[0], offset[1]);
        if (reader->zone_minutes > 59)
            return false;
    }
    return reader->next.kind == DATE_END;
}

// Gives false for text that is no date. Otherwise `rest` is the first token that is left for the
// loose rules.
static bool read_iso(DateReader *reader, DateToken *rest) {
    int *day = reader->day, *parts = &reader->day_parts;
    bool fits;
    if (is_date_sign(reader->next)) {
        *rest = take_date_token(reader);
        fits = take_digits(reader, 6, 0, 999999, day, parts);
        if (!fits || (sign_of(*rest) < 0 && day[0] == 0)) {
            *parts = 0;
            day[0] = 1;
            return true;
        }
        day[0] *= sign_of(*rest);
    } else {
        fits = take_digits(reader, 4, 0, 9999, day, parts);
    }
    if (fits && skip_symbol(reader, '-')) {
        fits = take_digits(reader, 2, 1, 12, day, parts);
        if (fits && skip_symbol(reader, '-'))
            fits = take_digits(reader, 2, 1, 31, day, parts);
    }
    *rest = take_date_token(reader);
    reader->is_iso = fits && (rest->kind == DATE_END || rest->kind == DATE_T);
    if (!reader->is_iso)
        return true;
    bool has_time = rest->kind == DATE_T;
    if (!has_time)
        set_zone(reader, 1, 0, 0);
    rest->kind = DATE_END;
    return !has_time || read_iso_time(reader);
}

static bool time_expects(DateReader *reader, int number) {
    return reader->time_parts > 0 && reader->time_parts < 4 &&
           number < (reader->time_parts == 3 ? 1000 : 60);
}

static void finish_time(DateReader *reader, int last) {
    if (reader->time_parts < 4)
        reader->time[reader->time_parts] = last;
    reader->time_parts = 4;
}

static bool read_loose_number(DateReader *reader, int number) {
    if (skip_symbol(reader, ':')) {
        bool skips_minutes = skip_symbol(reader, ':');
        if (reader->time_parts >= (skips_minutes ? 1 : 4))
            return false;
        reader->time[reader->time_parts++] = number;
        if (skips_minutes)
            reader->time_parts++;
        else
            skip_symbol(reader, '.');
    } else if (skip_symbol(reader, '.') && time_expects(reader, number)) {
        reader->time[reader->time_parts++] = number;
        if (reader->next.kind != DATE_NUMBER)
            return false;
        finish_time(reader, milliseconds_of(take_date_token(reader)));
    } else if (reader->zone_hours != UNSET && reader->zone_minutes == UNSET && number < 60) {
        reader->zone_minutes = number;
    } else if (time_expects(reader, number)) {
        finish_time(reader, number);
        DateToken next = reader->next;
        return next.kind == DATE_END || next.kind == DATE_SPACE || is_z(next) || is_date_sign(next);
    } else {
        if (reader->day_parts == 3)
            return false;
        reader->day[reader->day_parts++] = number;
        skip_symbol(reader, '-');
    }
    return true;
}

// `+1`, `+0100` or `+01:`, whose minutes come as the next number.
static bool read_loose_offset(DateReader *reader, int sign) {
    DateToken offset =
        reader->next.kind == DATE_NUMBER ? take_date_token(reader) : (DateToken){DATE_NUMBER};
    if (is_date_symbol(reader->next, ':'))
        set_zone(reader, sign, offset.value, UNSET);
    else if (offset.length == 1 || offset.length == 2)
        set_zone(reader, sign, offset.value, 0);
    else if (offset.length == 3 || offset.length == 4)
        set_zone(reader, sign, offset.value / 100, offset.value % 100);
    else
        return false;
    return true;
}

// Unknown words and stray signs may come only before the first number.
static bool read_loosely(DateReader *reader, DateToken token) {
    for (bool saw_number = reader->day_parts > 0; token.kind != DATE_END;
         token = take_date_token(reader)) {
        bool is_utc = reader->zone_hours == 0 && reader->zone_minutes == 0;
        if (token.kind == DATE_NUMBER) {
            saw_number = true;
            if (!read_loose_number(reader, token.value))
                return false;
        } else if (token.kind == DATE_MERIDIEM && reader->time_parts > 0) {
            reader->meridiem = token.value;
        } else if (token.kind == DATE_MONTH) {
            reader->named_month = token.value;
            skip_symbol(reader, '-');
        } else if (token.kind == DATE_ZONE && saw_number) {
            set_zone(reader, token.value < 0 ? -1 : 1, abs(token.value), 0);
        } else if (token.kind >= DATE_WORD && token.kind <= DATE_T) {
            if (saw_number || reader->next.kind == DATE_NUMBER)
                return false;
        } else if (is_date_sign(token) && (is_utc || reader->time_parts > 0)) {
            saw_number = true;
            if (!read_loose_offset(reader, sign_of(token)))
                return false;
        } else if ((is_date_sign(token) || is_date_symbol(token, ')')) && saw_number) {
            return false;
        }
    }
    return true;
}

static double time_of(DateReader *reader) {
    int *parts = reader->day, *time = reader->time, year, month, day;
    bool year_first = reader->is_iso || parts[0] < 1 || parts[0] > 31;
    if (reader->named_month != UNSET)
        year = parts[!year_first], month = reader->named_month, day = parts[year_first];
    else if (year_first)
        year = parts[0], month = parts[1], day = parts[2];
    else
        year = parts[2], month = parts[0], day = parts[1];
    if (!reader->is_iso && year >= 0 && year < 100)
        year += year < 50 ? 2000 : 1900;
    if (reader->day_parts == 0 || month < 1 || month > 12 || day < 1 || day > 31 ||
        abs(year) > 1000000)
        return NAN;

    if (reader->meridiem != UNSET) {
        if (time[0] > 12)
            return NAN;
        time[0] = time[0] % 12 + reader->meridiem;
    }
    if (time[0] > (time[1] || time[2] || time[3] ? 23 : 24) || time[1] > 59 || time[2] > 59 ||
        time[3] > 999)
        return NAN;

    bool is_local = reader->zone_hours == UNSET;
    uint32_t seconds = is_local
                           ? 0
                           : reader->zone_hours * 3600u +
                                 (reader->zone_minutes == UNSET ? 0 : reader->zone_minutes * 60u);
    double fields[9] = {year,    month - 1, day,
                        time[0], time[1],   time[2] - (double)reader->zone_sign * seconds,
                        time[3]};
    return seconds > INT32_MAX ? NAN : set_date_fields(fields, is_local);
}

NATIVE(parse_date) {
    TEXT_ARGUMENT(text, 0);
    DateReader reader = {.text = text,
                         .day = {1, 1, 1},
                         .named_month = UNSET,
                         .meridiem = UNSET,
                         .zone_hours = UNSET,
                         .zone_minutes = UNSET};
    take_date_token(&reader);
    DateToken rest;
    double time = read_iso(&reader, &rest) && read_loosely(&reader, rest) ? time_of(&reader) : NAN;
    drop(ctx, text);
    return js_number(time);
}
