// The microtask queue, unhandled rejections, and the context that AsyncLocalStorage carries across
// them.

static JSValue async_context = JS_UNDEFINED;

static JSValue call_in_context(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                               int magic, JSValueConst *bound) {
    set_value(ctx, &async_context, js_dup(bound[1]));
    return JS_Call(ctx, bound[0], self, argc, argv);
}

// A script that never sets a context pays nothing for it.
static JSValue bind_context(JSContext *ctx, JSValueConst function) {
    if (JS_IsUndefined(async_context) || JS_IsUndefined(function))
        return js_dup(function);
    JSValueConst bound[] = {function, async_context};
    return JS_NewCFunctionData(ctx, call_in_context, 1, 0, 2, bound);
}

NATIVE(native_get_context) {
    return js_dup(async_context);
}

NATIVE(native_set_context) {
    set_value(ctx, &async_context, js_dup(argv[0]));
    return JS_UNDEFINED;
}

NATIVE(native_queue_job) {
    JSValue job = bind_context(ctx, argv[0]);
    JS_EnqueueJob(ctx, js_microtask_job, 1, &job);
    JS_FreeValue(ctx, job);
    return JS_UNDEFINED;
}

NATIVE(native_run_jobs) {
    JSContext *ran_in;
    int state;
    do {
        set_value(ctx, &async_context, JS_UNDEFINED);
        state = JS_ExecutePendingJob(ctx->rt, &ran_in);
    } while (state > 0);
    return state < 0 ? JS_EXCEPTION : JS_UNDEFINED;
}

static JSValue rejection_listener = JS_UNDEFINED;

static void track_rejection(JSContext *ctx, JSValueConst promise, JSValueConst reason, bool handled,
                            void *opaque) {
    JSValueConst args[] = {promise, reason, js_bool(handled)};
    // With the stack nearly full, a rejection would otherwise go unreported.
    uintptr_t limit = ctx->rt->stack_limit;
    ctx->rt->stack_limit = 0;
    JSValue result = JS_Call(ctx, rejection_listener, JS_UNDEFINED, 3, args);
    ctx->rt->stack_limit = limit;
    JS_FreeValue(ctx, JS_IsException(result) ? JS_GetException(ctx) : result);
}

NATIVE(native_on_rejection) {
    rejection_listener = js_dup(argv[0]);
    return JS_UNDEFINED;
}

static const JSCFunctionListEntry job_natives[] = {
    JS_CFUNC_DEF("getContext", 0, native_get_context),
    JS_CFUNC_DEF("setContext", 1, native_set_context),
    JS_CFUNC_DEF("queueJob", 1, native_queue_job),
    JS_CFUNC_DEF("runJobs", 0, native_run_jobs),
    JS_CFUNC_DEF("onRejection", 1, native_on_rejection),
};
