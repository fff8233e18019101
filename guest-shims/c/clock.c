// Lets imports that call `Date.now()` be recorded once, and still see each step's own time.
//
// While they are recorded the clock stands still, and the time is a stand-in: a number whose value
// is not yet known. It can be copied, have an integer added, be subtracted from another, and be
// compared, since those give the same result whatever the time is. Any other use reads its value,
// and that traps (JS_VALUE_GET_FLOAT64), so the import is not recorded. A step that starts from the
// image first replaces each stand-in with what it comes to at that moment.

// `times` the time in milliseconds, plus `offset`.
typedef struct {
    int64_t times, offset;
} Sum;

// Far less than the time since 1970, so the sign of a sum never depends on what the time is.
#define MAX_OFFSET ((int64_t)1 << 36)
// An import that reads the clock more often than this, or for longer, may be waiting for it to
// move.
#define MAX_READINGS 10000
#define MAX_STANDSTILL_MS 500

// A stand-in is this, plus the index of its sum. No other 8 bytes of a heap will look like one.
#define FIRST_STAND_IN JS_MKVAL(STAND_IN_TAG, 0x9e3779c0)
#define MAX_SUMS 64

static struct {
    bool is_stopped;
    int readings, sum_count;
    int64_t first_read_ms;
    Sum sums[MAX_SUMS];
    // Where the image holds stand-ins.
    JSValue **places;
    size_t place_count;
} clock_of_image;

static bool is_stand_in(JSValueConst value) {
    return value - FIRST_STAND_IN < MAX_SUMS;
}

static Sum sum_of(JSValueConst value) {
    if (JS_VALUE_GET_TAG(value) == JS_TAG_INT)
        return (Sum){0, JS_VALUE_GET_INT(value)};
    if (!is_stand_in(value))
        __builtin_trap();
    return clock_of_image.sums[value - FIRST_STAND_IN];
}

static JSValue value_of(Sum sum) {
    if (sum.times == 0)
        return js_int64(sum.offset);
    int at = 0;
    while (at < clock_of_image.sum_count && memcmp(&clock_of_image.sums[at], &sum, sizeof sum) != 0)
        at++;
    if (at == MAX_SUMS || llabs(sum.times) > 1 || llabs(sum.offset) > MAX_OFFSET)
        __builtin_trap();
    clock_of_image.sums[at] = sum;
    clock_of_image.sum_count = max_int(clock_of_image.sum_count, at + 1);
    return FIRST_STAND_IN + at;
}

static Sum combine(JSValueConst left, int sign, JSValueConst right) {
    Sum a = sum_of(left), b = sum_of(right);
    return (Sum){a.times + sign * b.times, a.offset + sign * b.offset};
}

static no_inline JSValue add_to_stand_in(JSValueConst left, int sign, JSValueConst right) {
    return value_of(combine(left, sign, right));
}

// Replaces the two operands of a comparison with integers that compare as they do.
static no_inline void order_stand_ins(JSValue *operands) {
    Sum difference = combine(operands[0], -1, operands[1]);
    int64_t sign = difference.times ? difference.times : difference.offset;
    operands[0] = js_int32((sign > 0) - (sign < 0));
    operands[1] = js_int32(0);
}

static JSValue time_now(void) {
    if (!clock_of_image.is_stopped)
        return js_int64(date_now());
    // The brackets keep this from counting as the import's own reading.
    struct timespec real;
    (clock_gettime)(CLOCK_MONOTONIC, &real);
    int64_t real_ms = real.tv_sec * 1000 + real.tv_nsec / 1000000;
    if (clock_of_image.readings++ == 0)
        clock_of_image.first_read_ms = real_ms;
    if (clock_of_image.readings > MAX_READINGS ||
        real_ms - clock_of_image.first_read_ms > MAX_STANDSTILL_MS)
        __builtin_trap();
    return value_of((Sum){1, 0});
}

// Counts the stand-ins in all memory but the stack, and lists them if there is a list. Some are
// left over in blocks that have been freed, where changing them does no harm.
static size_t find_stand_ins(JSValue **places) {
    extern char __global_base;
    char *end = (char *)(__builtin_wasm_memory_size(0) << 16) - sizeof(JSValue);
    size_t count = 0;
    for (char *at = &__global_base; at <= end; at += sizeof(void *)) {
        JSValue value;
        memcpy(&value, at, sizeof value);
        if (!is_stand_in(value))
            continue;
        if (places)
            places[count] = (JSValue *)at;
        count++;
    }
    return count;
}

// The last that a task does. Allocating the list can overwrite stand-ins, but never adds one.
static void list_stand_ins(void) {
    if (clock_of_image.sum_count == 0)
        return;
    clock_of_image.places = allocate(NULL, (find_stand_ins(NULL) + 1) * sizeof(JSValue *));
    clock_of_image.place_count = find_stand_ins(clock_of_image.places);
}

// The first that a task does.
static void start_clock(void) {
    if (!clock_of_image.is_stopped)
        return;
    int64_t now = date_now();
    for (size_t i = 0; i < clock_of_image.place_count; i++) {
        JSValue *place = clock_of_image.places[i];
        // One that was left over may lie where the list is now.
        if (is_stand_in(*place)) {
            Sum sum = sum_of(*place);
            *place = js_int64(sum.times * now + sum.offset);
        }
    }
    clock_of_image.is_stopped = false;
    clock_of_image.sum_count = 0;
}

NATIVE(native_stop_clock) {
    clock_of_image.is_stopped = true;
    return JS_UNDEFINED;
}

static const JSCFunctionListEntry clock_natives[] = {
    JS_CFUNC_DEF("stopClock", 0, native_stop_clock),
};
