// The Wasm3 interpreter, and the few calls that js/wasm/ builds `WebAssembly` from.
//
// A store is one of Wasm3's runtimes: a memory, with the instances that use it. Functions, tables
// and globals are named by their addresses, and JavaScript keeps their owners alive. A reference is
// an address or a handle, and null is 0.

#include <string.h>

#include "quickjs.h"

// As in engine.c, a call takes a frame on the shadow stack, so that deep recursion throws before
// the native stack traps.
#define __builtin_frame_address(level)                                                             \
    ({                                                                                             \
        char frame[256];                                                                           \
        __asm__ volatile("" : : "r"(frame));                                                       \
        (void *)frame;                                                                             \
    })

// What patches/wasm3/ makes the interpreter call.
struct M3Runtime;
static void detach_memory(struct M3Runtime *runtime);

#define d_m3VerboseErrorMessages 0
#define d_m3HasCompactImports 0

#include "m3_core.c"
#include "m3_code.c"
#include "m3_compile.c"
#include "m3_env.c"
#include "m3_function.c"
#include "m3_info.c"
#include "m3_module.c"
#include "m3_parse.c"
#include "m3_validate.c"

#define NATIVE(name)                                                                               \
    static JSValue name(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
#define ADDRESS(value) ((void *)(uintptr_t)JS_VALUE_GET_INT(value))

#define VALUE_STACK_SIZE (1 << 20)
// Wasm3 keeps a whole runtime on the C stack while it loads a module, and a validator while it
// compiles a function.
#define C_STACK_MARGIN (sizeof(M3Runtime) + sizeof(ValCtx) + (64 << 10))

uintptr_t lowest_stack_address(void);
void hasten_collection(size_t bytes);

static JSContext *context;
static JSClassID owner_class;
static IM3Environment environment;
// All stores share one stack, since a call may pass from one to another.
static uint64_t *stack_base, *stack_top;
static JSValue make_fault;

// The result of a call that an imported function ended by throwing.
static const char THREW[] = "threw";

static JSValue address_of(const void *pointer) {
    return JS_NewInt32(context, (uintptr_t)pointer);
}

static bool has_stack_room(void) {
    return (uintptr_t)__builtin_frame_address(0) > lowest_stack_address() + C_STACK_MARGIN;
}

static JSValue throw_fault(JSContext *ctx, M3Result fault) {
    if (fault == THREW)
        return JS_EXCEPTION;
    if (fault == m3Err_trapStackOverflow)
        return JS_ThrowRangeError(ctx, "Maximum call stack size exceeded");
    JSValue message = JS_NewString(ctx, fault),
            error = JS_Call(ctx, make_fault, JS_UNDEFINED, 1, &message);
    JS_FreeValue(ctx, message);
    return JS_IsException(error) ? error : JS_Throw(ctx, error);
}

NATIVE(on_fault) {
    make_fault = JS_DupValue(ctx, argv[0]);
    return JS_UNDEFINED;
}

// What a JavaScript object owns, and frees when it is collected.
typedef struct {
    IM3Runtime runtime;
    M3Table table;
    M3Global global;
} Owned;

static Owned *owned_by(JSValueConst owner) {
    return JS_GetOpaque(owner, owner_class);
}
static JSValueConst owner_of(IM3Runtime runtime) {
    return JS_MKPTR(JS_TAG_OBJECT, runtime->userdata);
}

static void free_owned(JSRuntime *rt, JSValueConst owner) {
    Owned *owned = owned_by(owner);
    if (owned->runtime) {
        owned->runtime->originStack = NULL;
        m3_FreeRuntime(owned->runtime);
    }
    free(owned->table.elements);
    free(owned);
}

static JSValue new_owner(JSContext *ctx) {
    if (!environment) {
        environment = m3_NewEnvironment();
        stack_top = stack_base = malloc(VALUE_STACK_SIZE + 64);
    }
    JSValue owner = JS_NewObjectProtoClass(ctx, JS_NULL, owner_class);
    JS_SetOpaque(owner, calloc(1, sizeof(Owned)));
    return owner;
}

static JSValue read_value(JSContext *ctx, const void *slot, int type) {
    switch (type) {
    case c_m3Type_i64: return JS_NewBigInt64(ctx, *(int64_t *)slot);
    case c_m3Type_f32: return JS_NewFloat64(ctx, *(float *)slot);
    case c_m3Type_f64: return JS_NewFloat64(ctx, *(double *)slot);
    default: return JS_NewInt32(ctx, *(int32_t *)slot);
    }
}

// It may run a `valueOf`, and gives -1 if that or the conversion throws.
static int write_value(JSContext *ctx, void *slot, int type, JSValueConst value) {
    if (type == c_m3Type_i64)
        return JS_ToBigInt64(ctx, slot, value);
    if (type == c_m3Type_f64)
        return JS_ToFloat64(ctx, slot, value);
    if (type != c_m3Type_f32)
        return JS_ToInt32(ctx, slot, value);
    double wide;
    int failed = JS_ToFloat64(ctx, &wide, value);
    *(float *)slot = wide;
    return failed;
}

NATIVE(read_cell) {
    return read_value(ctx, ADDRESS(argv[0]), JS_VALUE_GET_INT(argv[1]));
}

NATIVE(write_cell) {
    int type = JS_VALUE_GET_INT(argv[1]);
    uint64_t value;
    if (write_value(ctx, &value, type, argv[2]))
        return JS_EXCEPTION;
    memcpy(ADDRESS(argv[0]), &value, SizeOfType(type));
    return JS_UNDEFINED;
}

// Stores.

NATIVE(new_store) {
    JSValue owner = new_owner(ctx);
    IM3Runtime runtime = owned_by(owner)->runtime =
        m3_NewRuntime(environment, 0, JS_VALUE_GET_PTR(owner));
    free(runtime->originStack);
    runtime->originStack = stack_base;
    runtime->numStackSlots = VALUE_STACK_SIZE / sizeof(m3slot_t);
    runtime->stackLimit = (void *)(lowest_stack_address() + C_STACK_MARGIN);
    runtime->memory.pageSize = d_m3DefaultMemPageSize;
    JS_ToUint32(ctx, &runtime->memory.maxPages, argv[0]);
    ResizeMemory(runtime, 0);
    hasten_collection(sizeof(M3Runtime));
    return owner;
}

static void detach_memory(IM3Runtime runtime) {
    JSValue buffer = JS_GetPropertyStr(context, owner_of(runtime), "buffer");
    JS_DetachArrayBuffer(context, buffer);
    JS_FreeValue(context, buffer);
    JS_SetPropertyStr(context, owner_of(runtime), "buffer", JS_UNDEFINED);
}

// Gives the number of pages before, or -1.
NATIVE(grow_memory) {
    IM3Runtime runtime = owned_by(argv[0])->runtime;
    uint32_t before = runtime->memory.numPages, more;
    JS_ToUint32(ctx, &more, argv[1]);
    if (more > runtime->memory.maxPages || ResizeMemory(runtime, before + more))
        return JS_NewInt32(ctx, -1);
    hasten_collection(more * d_m3DefaultMemPageSize);
    return JS_NewInt32(ctx, before);
}

NATIVE(view_memory) {
    M3MemoryHeader *memory = owned_by(argv[0])->runtime->memory.mallocated;
    return JS_NewArrayBuffer(ctx, m3MemData(memory), memory->length, 0, NULL, NULL, false);
}

// Tables and globals.

NATIVE(new_table) {
    JSValue owner = new_owner(ctx);
    M3Table *table = &owned_by(owner)->table;
    table->type = JS_VALUE_GET_INT(argv[0]);
    JS_ToUint32(ctx, &table->maxSize, argv[1]);
    JS_SetPropertyStr(ctx, owner, "address", address_of(table));
    return owner;
}

NATIVE(table_size) {
    return JS_NewUint32(ctx, owned_by(argv[0])->table.size);
}
NATIVE(table_cell) {
    return address_of(owned_by(argv[0])->table.elements + JS_VALUE_GET_INT(argv[1]));
}

NATIVE(grow_table) {
    M3Table *table = &owned_by(argv[0])->table;
    uint32_t size;
    JS_ToUint32(ctx, &size, argv[1]);
    table->elements = realloc(table->elements, (size + 1) * sizeof(void *));
    while (table->size < size)
        table->elements[table->size++] = ADDRESS(argv[2]);
    return JS_UNDEFINED;
}

NATIVE(new_global) {
    JSValue owner = new_owner(ctx);
    M3Global *global = &owned_by(owner)->global;
    global->type = JS_VALUE_GET_INT(argv[0]);
    global->isMutable = JS_ToBool(ctx, argv[1]);
    JS_SetPropertyStr(ctx, owner, "address", address_of(global));
    return owner;
}

NATIVE(global_cell) {
    return address_of(&((M3Global *)ADDRESS(argv[0]))->i64Value);
}

// Functions. On the stack, a call's results come first and then its arguments, each in eight bytes.

static const void *call_import(IM3Runtime caller, IM3ImportContext import, uint64_t *slots,
                               void *memory) {
    JSContext *ctx = context;
    IM3FuncType type = import->function->funcType;
    uint64_t *outer_top = stack_top;
    stack_top = slots + type->numRets + type->numArgs;

    JSValue args[type->numArgs + 1];
    for (int i = 0; i < type->numArgs; i++)
        args[i] = read_value(ctx, slots + type->numRets + i, type->types[type->numRets + i]);
    JSValue result =
        JS_Call(ctx, JS_MKPTR(JS_TAG_OBJECT, import->userdata), JS_UNDEFINED, type->numArgs, args);
    for (int i = 0; i < type->numArgs; i++)
        JS_FreeValue(ctx, args[i]);

    bool threw = JS_IsException(result);
    for (int i = 0; i < type->numRets && !threw; i++) {
        JSValue value =
            type->numRets == 1 ? JS_DupValue(ctx, result) : JS_GetPropertyUint32(ctx, result, i);
        threw = write_value(ctx, slots + i, type->types[i], value);
        JS_FreeValue(ctx, value);
    }
    JS_FreeValue(ctx, result);
    stack_top = outer_top;
    return threw ? THREW : NULL;
}

// Takes the function, and then its arguments. Several results come as an array.
NATIVE(call_function) {
    IM3Function function = ADDRESS(argv[0]);
    IM3FuncType type = function->funcType;
    uint64_t *slots = stack_top, *end = slots + type->numRets + type->numArgs;
    if (!has_stack_room() || end > stack_base + VALUE_STACK_SIZE / sizeof(*slots))
        return throw_fault(ctx, m3Err_trapStackOverflow);

    M3Result fault = NULL;
    stack_top = end;
    for (int i = 0; i < type->numArgs && !fault; i++) {
        if (write_value(ctx, slots + type->numRets + i, type->types[type->numRets + i],
                        i + 1 < argc ? argv[i + 1] : JS_UNDEFINED))
            fault = THREW;
    }
    if (!fault && !function->compiled)
        fault = CompileFunction(function);
    if (!fault)
        fault = RunCode(function->compiled, (m3stack_t)slots,
                        function->module->runtime->memory.mallocated, d_m3OpDefaultArgs);
    stack_top = slots;
    if (fault)
        return throw_fault(ctx, fault);
    if (type->numRets < 2)
        return type->numRets ? read_value(ctx, slots, type->types[0]) : JS_UNDEFINED;
    JSValue results = JS_NewArray(ctx);
    for (int i = 0; i < type->numRets; i++)
        JS_DefinePropertyValueUint32(ctx, results, i, read_value(ctx, slots + i, type->types[i]),
                                     JS_PROP_C_W_E);
    return results;
}

// The function's store, its module's address, and its index there.
NATIVE(place_of_function) {
    IM3Function function = ADDRESS(argv[0]);
    IM3Module module = function->module;
    JSValue parts[] = {JS_DupValue(ctx, owner_of(module->runtime)), address_of(module),
                       JS_NewInt32(ctx, function - module->functions)};
    return JS_NewArrayFrom(ctx, 3, parts);
}

// Modules.

static M3Result parse_module(JSContext *ctx, JSValueConst buffer, IM3Module *module) {
    size_t length;
    uint8_t *bytes = JS_GetArrayBuffer(ctx, &length, buffer);
    return !bytes             ? THREW
           : has_stack_room() ? m3_ParseModule(environment, module, bytes, length)
                              : m3Err_trapStackOverflow;
}

// Gives what is wrong with a module, or nothing.
NATIVE(validate) {
    JS_FreeValue(ctx, new_owner(ctx));
    IM3Module module = NULL;
    M3Result fault = parse_module(ctx, argv[0], &module);
    for (uint32_t i = 0; !fault && i < module->numFunctions; i++)
        fault = ValidateFunction(&module->functions[i]);
    m3_FreeModule(module);
    if (fault == THREW || fault == m3Err_trapStackOverflow)
        return throw_fault(ctx, fault);
    return fault ? JS_NewString(ctx, fault) : JS_UNDEFINED;
}

// A member of an array that JavaScript keeps alive: an object's address, or a number that is one.
static void *member(JSContext *ctx, JSValueConst array, uint32_t index) {
    JSValue value = JS_GetPropertyUint32(ctx, array, index);
    JS_FreeValue(ctx, value);
    return JS_IsObject(value) ? JS_VALUE_GET_PTR(value) : ADDRESS(value);
}

// Takes a store, the module's bytes, its imported functions, all its tables, and its imported
// globals.
NATIVE(link_module) {
    IM3Module module;
    M3Result fault = parse_module(ctx, argv[1], &module);
    if (fault)
        return throw_fault(ctx, fault);
    IM3Runtime runtime = module->runtime = owned_by(argv[0])->runtime;
    module->next = runtime->modules;
    runtime->modules = module;
    for (uint32_t i = 0; i < module->numFuncImports; i++)
        CompileRawFunction(module, &module->functions[i], call_import, member(ctx, argv[2], i));
    for (uint32_t i = 0; i < module->numTables; i++) {
        module->tables[i].shared = member(ctx, argv[3], i);
        module->tables[i].size = 0;
    }
    for (uint32_t i = 0; i < module->numGlobals && module->globals[i].imported; i++) {
        M3Global *global = module->globals[i].shared = member(ctx, argv[4], i);
        // Only such a global may be read in a constant expression.
        global->imported = true;
    }
    return address_of(module);
}

// Sets a module's globals, and copies its segments into its tables and its memory.
NATIVE(fill_module) {
    IM3Module module = ADDRESS(argv[0]);
    module->runtime->stack = stack_top;
    M3Result fault = has_stack_room() ? InitGlobals(module) : m3Err_trapStackOverflow;
    fault = fault ?: InitTableAndElements(module);
    fault = fault ?: InitDataSegments(&module->runtime->memory, module);
    return fault ? throw_fault(ctx, fault) : JS_UNDEFINED;
}

NATIVE(function_of_module) {
    return address_of(&((IM3Module)ADDRESS(argv[0]))->functions[JS_VALUE_GET_INT(argv[1])]);
}
NATIVE(global_of_module) {
    return address_of(&((IM3Module)ADDRESS(argv[0]))->globals[JS_VALUE_GET_INT(argv[1])]);
}

static const JSCFunctionListEntry wasm_natives[] = {
    JS_CFUNC_DEF("onFault", 1, on_fault),
    JS_CFUNC_DEF("read", 2, read_cell),
    JS_CFUNC_DEF("write", 3, write_cell),
    JS_CFUNC_DEF("newStore", 1, new_store),
    JS_CFUNC_DEF("growMemory", 2, grow_memory),
    JS_CFUNC_DEF("viewMemory", 1, view_memory),
    JS_CFUNC_DEF("newTable", 2, new_table),
    JS_CFUNC_DEF("tableSize", 1, table_size),
    JS_CFUNC_DEF("tableCell", 2, table_cell),
    JS_CFUNC_DEF("growTable", 3, grow_table),
    JS_CFUNC_DEF("newGlobal", 2, new_global),
    JS_CFUNC_DEF("globalCell", 1, global_cell),
    JS_CFUNC_DEF("call", 1, call_function),
    JS_CFUNC_DEF("placeOfFunction", 1, place_of_function),
    JS_CFUNC_DEF("validate", 1, validate),
    JS_CFUNC_DEF("linkModule", 5, link_module),
    JS_CFUNC_DEF("fillModule", 1, fill_module),
    JS_CFUNC_DEF("functionOfModule", 2, function_of_module),
    JS_CFUNC_DEF("globalOfModule", 2, global_of_module),
};

void lend_wasm(JSContext *ctx, JSValueConst native) {
    context = ctx;
    JS_NewClassID(JS_GetRuntime(ctx), &owner_class);
    JS_NewClass(JS_GetRuntime(ctx), owner_class, &(JSClassDef){"Object", .finalizer = free_owned});
    JSValue wasm = JS_NewObject(ctx);
    JS_SetPropertyFunctionList(ctx, wasm, wasm_natives, M3_COUNT_OF(wasm_natives));
    JS_SetPropertyStr(ctx, native, "wasm", wasm);
}
