// The guest: QuickJS-NG and our glue as one translation unit, so that the glue reaches the engine's
// private fields.

#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#include "quickjs.h"

#define IMPORT(name) __attribute__((import_module("stepwell"), import_name(name)))
#define EXPORT(name) __attribute__((export_name(name)))
#define NATIVE(name)                                                                               \
    static JSValue name(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)

// What patches/quickjs/ makes the engine call.
IMPORT("out_of_memory") _Noreturn void host_out_of_memory(void);
static JSValue bind_context(JSContext *ctx, JSValueConst function);
static size_t next_collection(size_t used);
static int64_t utc_offset_ms(double time, bool is_local);
static JSValue import_meta_of(JSContext *ctx, JSModuleDef *module);
static JSAtom importer_name(JSContext *ctx);
static void remember_match(JSContext *ctx, JSValueConst subject, uint8_t **capture, int count);
NATIVE(parse_date);
#define HAS_STAND_IN(left, right)                                                                  \
    (JS_VALUE_GET_TAG(left) == STAND_IN_TAG || JS_VALUE_GET_TAG(right) == STAND_IN_TAG)
static JSValue time_now(void);
static JSValue add_to_stand_in(JSValueConst left, int sign, JSValueConst right);
static void order_stand_ins(JSValue *operands);
static void sort_as_v8(void *slots, size_t count, void *order);
static JSValue join_once(JSContext *ctx, JSValueConst array, int argc, JSValueConst *argv,
                         int is_locale);
struct JSObject;
struct JSProperty;
struct JSShapeProperty;
static struct JSString *unread_frames(struct JSProperty *property);
static int finish_stack(JSContext *ctx, struct JSObject *error, struct JSProperty *property,
                        struct JSShapeProperty *shape);
static JSValue throw_about(JSContext *ctx, int kind, const char *wording, ...);
static void throw_bad_pattern(JSContext *ctx, JSValueConst pattern, JSValueConst flags,
                              const char *fault);
static JSValue throw_no_properties(JSContext *ctx, JSValueConst value);
static JSValue throw_not_a_constructor(JSContext *ctx, JSValueConst value);
static JSValue throw_not_a_function(JSContext *ctx);
static JSValue throw_not_iterable(JSContext *ctx, JSValueConst value);
static void reword_json_fault(JSContext *ctx, const char *chars, size_t length);
static JSValue write_in_radix(JSContext *ctx, double number, int radix);
struct JSParseState;
static bool read_plain_string(struct JSParseState *parser, const uint8_t **start);
static bool is_long_decimal(size_t length);
static JSValue read_json_number(const uint8_t *text, const uint8_t *end);
static JSValue write_plain(JSContext *ctx, JSValueConst value, bool strict, int max_length);

// The engine sees only the shadow stack. Each function that checks it takes a frame there, so that
// deep recursion throws a RangeError before the native stack traps.
#define TAKE_FRAME(size)                                                                           \
    char frame[size];                                                                              \
    __asm__ volatile("" : : "r"(frame))
static inline void note_frame(void *frame);
#define __builtin_frame_address(level)                                                             \
    ({                                                                                             \
        TAKE_FRAME(128);                                                                           \
        note_frame(frame);                                                                         \
        (void *)frame;                                                                             \
    })

// What depends on the clock cannot be done once for many steps, except as clock.c allows.
static bool clock_was_read;
#define clock_gettime(...) (clock_was_read = true, clock_gettime(__VA_ARGS__))
#define gettimeofday(...) (clock_was_read = true, gettimeofday(__VA_ARGS__))

#include "atomics.c"
#include "math.c"

#include "quickjs.c"

#define JS_STACK_SIZE (4 << 20)

// The name under which the shims are evaluated.
#define SHIMS_NAME "node:internal/stepwell"

static JSContext *context;

#include "memory.c"
#include "text.c"
#include "wire.c"
#include "jobs.c"
#include "modules.c"
#include "reflect.c"
#include "stack.c"
#include "messages.c"
#include "culprit.c"
#include "dates.c"
#include "clock.c"
#include "match.c"
#include "sort.c"
#include "join.c"
#include "json.c"
#include "json-faults.c"
#include "radix.c"
#include "realms.c"
#include "snapshot.c"

// c/wasm.c is a translation unit of its own, since the interpreter's macros clash with the
// engine's.
void lend_wasm(JSContext *ctx, JSValueConst native);
uintptr_t lowest_stack_address(void) {
    return context->rt->stack_limit;
}

// For memory that an object holds outside the engine's own count.
void hasten_collection(size_t bytes) {
    size_t *threshold = &context->rt->malloc_gc_threshold;
    *threshold -= bytes < *threshold ? bytes : *threshold;
}

static void sleep_for(double milliseconds) {
    JSValue length = js_float64(milliseconds);
    JS_FreeValue(context, call_host(context, "step.sleep", 0, 1, &length));
}

// WASI's monotonic clock starts with the step.
NATIVE(native_now) {
    return js_float64(js__hrtime_ns() / 1e6);
}

static uint64_t first_random_state;

NATIVE(native_used_clock_or_random) {
    return js_bool(clock_was_read || ctx->random_state != first_random_state);
}

static JSValue main_function;

NATIVE(native_on_run) {
    main_function = js_dup(argv[0]);
    return JS_UNDEFINED;
}

static const JSCFunctionListEntry engine_natives[] = {
    JS_CFUNC_DEF("now", 0, native_now),
    JS_CFUNC_DEF("usedClockOrRandom", 0, native_used_clock_or_random),
    JS_CFUNC_DEF("onRun", 1, native_on_run),
};

// Tells the host of an exception that the shims let escape.
static int check(JSValue result) {
    if (!JS_IsException(result))
        return 0;
    JSValue error = JS_GetException(context);
    JSValue stack =
        JS_IsError(error) ? JS_GetProperty(context, error, JS_ATOM_stack) : JS_UNDEFINED;
    JSValue args[] = {js_int32(2), JS_ToString(context, JS_IsString(stack) ? stack : error)};
    native_write(context, JS_UNDEFINED, 2, args);
    return 1;
}

#define LEND(native, list) JS_SetPropertyFunctionList(context, native, list, countof(list))

static char *take_from_host(size_t length) {
    char *bytes = allocate(NULL, length + 1);
    host_take(bytes);
    bytes[length] = 0;
    return bytes;
}

static JSRuntime *new_runtime(void) {
    JSRuntime *rt = JS_NewRuntime2(&allocator, NULL);
    JS_SetMaxStackSize(rt, JS_STACK_SIZE);
    return rt;
}

// Runs once, in an instance of its own, since the parser leaves the heap full of gaps. Gives the
// bytecode's address above its length, or 0 if the shims do not compile.
EXPORT("compile_shims") uint64_t compile_shims(size_t length) {
    context = JS_NewContext(new_runtime());
    JSValue compiled = JS_Eval(context, take_from_host(length), length, SHIMS_NAME,
                               JS_EVAL_TYPE_GLOBAL | JS_EVAL_FLAG_COMPILE_ONLY);
    if (check(compiled))
        return 0;
    drop_sources(context->rt, JS_VALUE_GET_PTR(compiled));
    size_t size;
    uint8_t *bytecode = granted(JS_WriteObject(context, &size, compiled, JS_WRITE_OBJ_BYTECODE));
    return (uint64_t)(uintptr_t)bytecode << 32 | size;
}

// Runs once, before the snapshot.
EXPORT("prepare") int prepare(size_t bytecode_length) {
    char *bytecode = take_from_host(bytecode_length);
    JSRuntime *rt = new_runtime();
    JS_SetHostPromiseRejectionTracker(rt, track_rejection, NULL);
    JS_SetDynamicImportFunc(rt, import_dynamically, NULL);
    JS_SetCanBlock(rt, true);
    // With these a shared buffer can grow.
    JS_SetSharedArrayBufferFunctions(rt, &(JSSharedArrayBufferFunctions){allocate, release});
    context = new_realm(rt);
    shims_atom = JS_NewAtom(context, SHIMS_NAME);

    JSValue native = JS_NewObject(context);
    LEND(native, engine_natives);
    LEND(native, memory_natives);
    LEND(native, clock_natives);
    LEND(native, text_natives);
    LEND(native, wire_natives);
    LEND(native, job_natives);
    LEND(native, module_natives);
    LEND(native, reflect_natives);
    LEND(native, match_natives);
    LEND(native, json_natives);
    LEND(native, realm_natives);
    lend_wasm(context, native);
    JS_SetPropertyStr(context, context->global_obj, "native", native);

    JSValue shims =
        JS_ReadObject(context, (uint8_t *)bytecode, bytecode_length, JS_READ_OBJ_BYTECODE);
    int failed = check(instantiate(context, shims));
    failed = failed || check(native_run_jobs(context, JS_UNDEFINED, 0, NULL));
    set_value(context, &latest.subject, JS_UNDEFINED);
    settle_heap(rt, bytecode);
    return failed;
}

// Runs a task, whose number and argument js/core/main.js reads. Gives the task's result, or -1 if
// it threw.
EXPORT("run") int run(int task, int argument, uint64_t seed, uint64_t memory_limit) {
    start_clock();
    JS_UpdateStackTop(context->rt);
    context->random_state = first_random_state = seed | 1;
    clock_was_read = false;
    set_memory_limit(context->rt, memory_limit);
    JSValue args[] = {js_int32(task), js_int32(argument)};
    JSValue result = JS_Call(context, main_function, JS_UNDEFINED, 2, args);
    if (check(result))
        return -1;
    list_stand_ins();
    return JS_VALUE_GET_INT(result);
}
