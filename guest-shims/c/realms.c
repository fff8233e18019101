// Further realms, and scripts that run in them, for js/node/vm.js.

static JSContext *new_realm(JSRuntime *rt) {
    JSContext *realm = JS_NewContext(rt);
    // Errors have a `stack` of their own, as in V8.
    JS_DeleteProperty(realm, realm->class_proto[JS_CLASS_ERROR], JS_ATOM_stack, 0);
    return realm;
}

// The natives below act on the realm that they were made in.

// Takes the source, its name, its first line, and whether to run it or only to check it.
NATIVE(native_run_script) {
    size_t length;
    const char *source = JS_ToCStringLen(ctx, &length, argv[0]), *name = JS_ToCString(ctx, argv[1]);
    bool runs = JS_ToBool(ctx, argv[3]);
    JSEvalOptions options = {JS_EVAL_OPTIONS_VERSION,
                             runs ? JS_EVAL_TYPE_GLOBAL : JS_EVAL_FLAG_COMPILE_ONLY, name};
    JS_ToInt32(ctx, &options.line_num, argv[2]);
    JSValue result = source && name ? JS_Eval2(ctx, source, length, &options) : JS_EXCEPTION;
    JS_FreeCString(ctx, source);
    JS_FreeCString(ctx, name);
    if (runs || JS_IsException(result))
        return result;
    JS_FreeValue(ctx, result);
    return JS_UNDEFINED;
}

NATIVE(native_set_global) {
    if (JS_IsObject(argv[0]))
        set_value(ctx, &ctx->global_obj, js_dup(argv[0]));
    return JS_UNDEFINED;
}

// The realm lasts for as long as any of its functions does.
NATIVE(native_new_realm) {
    JSContext *realm = new_realm(ctx->rt);
    realm->random_state = xorshift64star(&ctx->random_state) | 1;
    JSValue parts[] = {
        js_dup(realm->global_obj),
        JS_NewCFunction(realm, native_run_script, "runScript", 4),
        JS_NewCFunction(realm, native_set_global, "setGlobal", 1),
    };
    JS_FreeContext(realm);
    return JS_NewArrayFrom(ctx, countof(parts), parts);
}

// In nanoseconds; the earliest of those in force.
static uint64_t script_deadline = UINT64_MAX;

static int is_past_deadline(JSContext *ctx, void *opaque) {
    return js__hrtime_ns() >= script_deadline;
}

// Calls a function, and gives the third argument in place of its result if it runs for too long.
NATIVE(native_within_time) {
    uint32_t milliseconds;
    if (JS_ToUint32(ctx, &milliseconds, argv[1]))
        return JS_EXCEPTION;
    uint64_t outer = script_deadline, own = js__hrtime_ns() + milliseconds * 1000000ull;
    script_deadline = own < outer ? own : outer;
    JS_SetInterruptHandler(ctx->rt, is_past_deadline, NULL);
    JSValue result = JS_Call(ctx, argv[0], JS_UNDEFINED, 0, NULL);
    script_deadline = outer;
    if (outer == UINT64_MAX)
        JS_SetInterruptHandler(ctx->rt, NULL, NULL);
    if (!JS_IsException(result) || !JS_IsUncatchableError(ctx->rt->current_exception) ||
        own > outer)
        return result;
    JS_FreeValue(ctx, JS_GetException(ctx));
    return js_dup(argv[2]);
}

static const JSCFunctionListEntry realm_natives[] = {
    JS_CFUNC_DEF("newRealm", 0, native_new_realm),
    JS_CFUNC_DEF("runScript", 4, native_run_script),
    JS_CFUNC_DEF("withinTime", 3, native_within_time),
};
