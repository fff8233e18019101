// The engine's module records, for the loader in js/core/modules/. A record is named by its
// address, and never freed.

static JSModuleDef *record(JSValueConst handle) {
    return (JSModuleDef *)(uintptr_t)JS_VALUE_GET_INT(handle);
}
static JSValue handle_of(JSModuleDef *module) {
    return js_int32((uintptr_t)module);
}

static JSValue compile(JSContext *ctx, JSValueConst source, JSValueConst name, int type) {
    size_t length;
    const char *text = JS_ToCStringLen(ctx, &length, source), *file = JS_ToCString(ctx, name);
    JSValue compiled = text && file
                           ? JS_Eval(ctx, text, length, file, type | JS_EVAL_FLAG_COMPILE_ONLY)
                           : JS_EXCEPTION;
    JS_FreeCString(ctx, text);
    JS_FreeCString(ctx, file);
    return compiled;
}

NATIVE(native_compile) {
    JSValue compiled = compile(ctx, argv[0], argv[1],
                               JS_ToBool(ctx, argv[2]) ? JS_EVAL_TYPE_MODULE : JS_EVAL_TYPE_GLOBAL);
    if (JS_IsException(compiled))
        return compiled;
    size_t size;
    uint8_t *bytecode = JS_WriteObject(ctx, &size, compiled, JS_WRITE_OBJ_BYTECODE);
    JS_FreeValue(ctx, compiled);
    if (!bytecode)
        return JS_EXCEPTION;
    // After the version comes a checksum, and this one means "do not check": the host's cache has a
    // better one.
    put_u32(bytecode + 1, UINT32_MAX);
    return adopt(ctx, bytecode, size);
}

// A script is run, giving its value. A module gives its record.
static JSValue instantiate(JSContext *ctx, JSValue compiled) {
    if (JS_IsException(compiled))
        return compiled;
    return JS_IsModule(compiled) ? handle_of(JS_VALUE_GET_PTR(compiled))
                                 : JS_EvalFunction(ctx, compiled);
}

NATIVE(native_from_source) {
    return instantiate(
        ctx, compile(ctx, argv[0], argv[1],
                     JS_ToBool(ctx, argv[2]) ? JS_EVAL_TYPE_MODULE : JS_EVAL_TYPE_GLOBAL));
}

NATIVE(native_from_bytecode) {
    BYTES_ARGUMENT(bytecode, 0);
    return instantiate(ctx, JS_ReadObject(ctx, bytecode, bytecode_length, JS_READ_OBJ_BYTECODE));
}

static int fill_exports(JSContext *ctx, JSModuleDef *module) {
    JSValue values = JS_Call(ctx, module->private_value, JS_UNDEFINED, 0, NULL);
    if (JS_IsException(values))
        return -1;
    for (int i = 0; i < module->export_entries_count; i++)
        set_value(ctx, module->export_entries[i].u.local.var_ref->pvalue,
                  JS_GetPropertyUint32(ctx, values, i));
    JS_FreeValue(ctx, values);
    return 0;
}

NATIVE(native_synthetic_module) {
    uint32_t count;
    if (js_get_length32(ctx, &count, argv[1]))
        return JS_EXCEPTION;
    JSModuleDef *module = js_new_module_def(ctx, JS_ValueToAtom(ctx, argv[0]));
    module->init_func = fill_exports;
    module->private_value = js_dup(argv[2]);
    module->resolved = true;
    for (uint32_t i = 0; i < count; i++) {
        JSValue name = JS_GetPropertyUint32(ctx, argv[1], i);
        JSAtom atom = JS_ValueToAtom(ctx, name);
        bool added = add_export_entry2(ctx, NULL, module, JS_ATOM_NULL, atom, JS_EXPORT_TYPE_LOCAL);
        JS_FreeAtom(ctx, atom);
        JS_FreeValue(ctx, name);
        if (!added)
            return JS_EXCEPTION;
    }
    return handle_of(module);
}

NATIVE(native_module_requests) {
    JSModuleDef *module = record(argv[0]);
    JSValue requests = JS_NewArray(ctx);
    for (int i = 0; i < module->req_module_entries_count; i++) {
        JSReqModuleEntry *request = &module->req_module_entries[i];
        JS_DefinePropertyValueUint32(ctx, requests, 2 * i,
                                     JS_AtomToString(ctx, request->module_name), JS_PROP_C_W_E);
        JS_DefinePropertyValueUint32(ctx, requests, 2 * i + 1, js_dup(request->attributes),
                                     JS_PROP_C_W_E);
    }
    return requests;
}

NATIVE(native_answer_request) {
    record(argv[0])->req_module_entries[JS_VALUE_GET_INT(argv[1])].module = record(argv[2]);
    return JS_UNDEFINED;
}

NATIVE(native_link_module) {
    JSModuleDef *module = record(argv[0]);
    return js_create_module_function(ctx, module) < 0 || js_link_module(ctx, module) < 0
               ? JS_EXCEPTION
               : JS_UNDEFINED;
}

NATIVE(native_evaluate_module) {
    JSModuleDef *module = record(argv[0]);
    if (module->status == JS_MODULE_STATUS_EVALUATING)
        return JS_NULL;
    JSValue promise = js_evaluate_module(ctx, module);
    if (!JS_IsException(promise))
        js_promise_set_handled(ctx, promise);
    return promise;
}

NATIVE(native_module_awaits) {
    return js_bool(record(argv[0])->has_tla);
}
NATIVE(native_module_namespace) {
    return JS_GetModuleNamespace(ctx, record(argv[0]));
}

static JSValue make_meta;

static JSValue import_meta_of(JSContext *ctx, JSModuleDef *module) {
    if (JS_IsUndefined(module->meta_obj)) {
        JSValue url = JS_AtomToString(ctx, module->module_name);
        JSValue meta = JS_Call(ctx, make_meta, JS_UNDEFINED, 1, &url);
        JS_FreeValue(ctx, url);
        if (JS_IsException(meta))
            return meta;
        module->meta_obj = meta;
    }
    return js_dup(module->meta_obj);
}

NATIVE(native_on_meta) {
    make_meta = js_dup(argv[0]);
    return JS_UNDEFINED;
}

// The file of the nearest frame that was not made by `eval`.
static JSAtom importer_name(JSContext *ctx) {
    JSAtom of_eval = JS_NewAtom(ctx, "<input>"), found = of_eval;
    for (JSStackFrame *frame = ctx->rt->current_stack_frame; frame && found == of_eval;
         frame = frame->prev_frame) {
        JSFunctionBytecode *code = JS_GetFunctionBytecode(frame->cur_func);
        if (code)
            found = code->filename;
    }
    found = JS_DupAtom(ctx, found);
    JS_FreeAtom(ctx, of_eval);
    return found;
}

static JSValue import_listener;

static void import_dynamically(JSContext *ctx, const char *referrer, const char *specifier,
                               JSValue settlers, JSValueConst attributes, void *opaque) {
    JSValue args[] = {settlers, JS_NewString(ctx, referrer), JS_NewString(ctx, specifier),
                      js_dup(attributes)};
    JS_FreeValue(ctx, JS_Call(ctx, import_listener, JS_UNDEFINED, countof(args), args));
    for (int i = 0; i < countof(args); i++)
        JS_FreeValue(ctx, args[i]);
}

NATIVE(native_on_import) {
    import_listener = js_dup(argv[0]);
    return JS_UNDEFINED;
}

static const JSCFunctionListEntry module_natives[] = {
    JS_CFUNC_DEF("compile", 3, native_compile),
    JS_CFUNC_DEF("fromSource", 3, native_from_source),
    JS_CFUNC_DEF("fromBytecode", 1, native_from_bytecode),
    JS_CFUNC_DEF("syntheticModule", 3, native_synthetic_module),
    JS_CFUNC_DEF("moduleRequests", 1, native_module_requests),
    JS_CFUNC_DEF("answerRequest", 3, native_answer_request),
    JS_CFUNC_DEF("linkModule", 1, native_link_module),
    JS_CFUNC_DEF("evaluateModule", 1, native_evaluate_module),
    JS_CFUNC_DEF("moduleAwaits", 1, native_module_awaits),
    JS_CFUNC_DEF("moduleNamespace", 1, native_module_namespace),
    JS_CFUNC_DEF("onMeta", 1, native_on_meta),
    JS_CFUNC_DEF("onImport", 1, native_on_import),
};
