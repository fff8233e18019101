// A finite number in a base other than 10. V8 works these digits out in doubles, so its last ones
// are not the exact ones.

static JSValue write_in_radix(JSContext *ctx, double number, int radix) {
    // A double has at most 1,074 binary places, and 1,024 before the point.
    uint8_t places[1100], wholes[1100];
    int place_count = 0, whole_count = 0;
    double size = fabs(number), whole = floor(size), rest = size - whole;
    // Digits are written until what is left is less than half the gap to the next double.
    double margin = fmax((nextafter(size, INFINITY) - size) / 2, nextafter(0, 1));
    while (rest >= margin) {
        rest *= radix;
        margin *= radix;
        int digit = places[place_count++] = rest;
        rest -= digit;
        if ((rest > 0.5 || (rest == 0.5 && digit % 2)) && rest + margin > 1) {
            while (place_count > 0 && ++places[place_count - 1] == radix)
                place_count--;
            whole += place_count == 0;
            break;
        }
    }
    for (; whole / radix >= 0x1p53; whole /= radix)
        wholes[whole_count++] = 0;
    do {
        // Near 2 ** 53 this can have a fraction, which must be taken off too.
        double digit = fmod(whole, radix);
        wholes[whole_count++] = digit;
        whole = (whole - digit) / radix;
    } while (whole > 0);

    static const char symbols[] = "0123456789abcdefghijklmnopqrstuvwxyz";
    StringBuffer out;
    string_buffer_init(ctx, &out, whole_count + place_count + 2);
    string_buffer_puts8(&out, number < 0 ? "-" : "");
    while (whole_count > 0)
        string_buffer_putc8(&out, symbols[wholes[--whole_count]]);
    string_buffer_puts8(&out, place_count > 0 ? "." : "");
    for (int i = 0; i < place_count; i++)
        string_buffer_putc8(&out, symbols[places[i]]);
    return string_buffer_end(&out);
}
