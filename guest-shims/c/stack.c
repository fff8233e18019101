// `error.stack` as V8 writes it: an own property that starts with the name and message, as they are
// when it is first read.

static JSAtom shims_atom;

// The shims' frames are listed only at the top, and only this many, so that the script's own always
// fit.
#define MOST_SHIM_FRAMES 3

static JSFunctionBytecode *bytecode_of(JSStackFrame *frame) {
    return JS_GetFunctionBytecode(frame->cur_func);
}

static void put_text(StringBuffer *out, const char *text) {
    string_buffer_concat_value_free(out, JS_NewString(out->ctx, text));
}

static void put_position(StringBuffer *out, int line, int column) {
    char position[32];
    snprintf(position, sizeof(position), ":%d:%d", line, column);
    if (line != -1)
        string_buffer_puts8(out, position);
}

static void put_frame(JSContext *ctx, StringBuffer *out, JSStackFrame *frame) {
    const char *name = get_func_name(ctx, frame->cur_func);
    bool named = name && *name && strcmp(name, "<eval>") != 0;
    string_buffer_puts8(out, "\n    at ");
    if (named) {
        string_buffer_puts8(out, frame->is_constructor ? "new " : "");
        put_text(out, name);
        string_buffer_puts8(out, " (");
    }
    JS_FreeCString(ctx, name);
    JSFunctionBytecode *code = bytecode_of(frame);
    if (code && code->filename && frame->cur_pc) {
        int column,
            line = find_line_num(ctx, code, frame->cur_pc - code->byte_code_buf - 1, &column);
        string_buffer_concat_value_free(out, JS_AtomToString(ctx, code->filename));
        put_position(out, line, column);
    } else {
        string_buffer_puts8(out, "<anonymous>");
    }
    string_buffer_puts8(out, named ? ")" : "");
}

// The frame below the call that asked for the stack, and below the constructors of the error's own
// classes.
static JSStackFrame *first_frame(JSContext *ctx, JSValueConst error, JSValueConst above,
                                 int flags) {
    JSStackFrame *frame = ctx->rt->current_stack_frame;
    if (JS_IsFunction(ctx, above)) {
        while (frame && !js_same_value(ctx, frame->cur_func, above))
            frame = frame->prev_frame;
    }
    if (frame && (flags & JS_BACKTRACE_FLAG_SKIP_FIRST_LEVEL))
        frame = frame->prev_frame;
    while (flags == JS_BACKTRACE_FLAG_SKIP_FIRST_LEVEL && frame && frame->is_constructor &&
           bytecode_of(frame) && JS_OrdinaryIsInstanceOf(ctx, error, frame->cur_func) > 0)
        frame = frame->prev_frame;
    return frame;
}

static JSValue write_frames(JSContext *ctx, JSStackFrame *frame, const char *file, int line,
                            int column) {
    StringBuffer out;
    string_buffer_init(ctx, &out, 128);
    double left = 0;
    if (JS_IsNumber(ctx->error_stack_trace_limit))
        JS_ToFloat64(ctx, &left, ctx->error_stack_trace_limit);
    if (file) {
        string_buffer_puts8(&out, "\n    at ");
        put_text(&out, file);
        put_position(&out, line, column);
    }
    bool in_shims = false;
    for (int shim_frames = MOST_SHIM_FRAMES; frame && left >= 1; frame = frame->prev_frame) {
        JSFunctionBytecode *code = bytecode_of(frame);
        // Such as the function that resumes an `await`.
        if (!code && JS_GetClassID(frame->cur_func) != JS_CLASS_C_FUNCTION)
            continue;
        // A native frame belongs with whoever called it.
        JSFunctionBytecode *owner =
            code || !frame->prev_frame ? code : bytecode_of(frame->prev_frame);
        in_shims = owner ? owner->filename == shims_atom : in_shims;
        if (in_shims && shim_frames-- <= 0)
            continue;
        if (!in_shims)
            shim_frames = 0;
        put_frame(ctx, &out, frame);
        left--;
    }
    return string_buffer_end(&out);
}

// A stack that has not been read is one of the engine's lazy properties, told from the others by an
// odd pointer.
static JSString *unread_frames(JSProperty *property) {
    uintptr_t opaque = (uintptr_t)property->u.init.opaque;
    return js_autoinit_get_id(property) == JS_AUTOINIT_ID_PROP && opaque % 2
               ? (JSString *)(opaque - 1)
               : NULL;
}

#define STACK_FLAGS (JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE)

static int finish_stack(JSContext *ctx, JSObject *object, JSProperty *property,
                        JSShapeProperty *shape) {
    JSValue error = JS_MKPTR(JS_TAG_OBJECT, object),
            frames = js_dup(JS_MKPTR(JS_TAG_STRING, unread_frames(property)));
    // The name and message may be getters, so the property becomes an ordinary one before they run.
    js_autoinit_free(ctx->rt, property);
    shape->flags &= ~JS_PROP_TMASK;
    property->u.value = JS_UNDEFINED;
    JSValue heading = js_error_toString(ctx, error, 0, NULL);
    if (JS_IsException(heading)) {
        JS_FreeValue(ctx, frames);
        return -1;
    }
    JSValue stack = JS_ConcatString(ctx, heading, frames);
    int defined = JS_DefineProperty(ctx, error, JS_ATOM_stack, stack, JS_UNDEFINED, JS_UNDEFINED,
                                    JS_PROP_HAS_VALUE);
    JS_FreeValue(ctx, stack);
    return defined < 0 ? -1 : 0;
}

static void build_backtrace(JSContext *ctx, JSValueConst error, JSValueConst above,
                            const char *file, int line, int column, int flags) {
    JSRuntime *rt = ctx->rt;
    bool captured = flags & JS_BACKTRACE_FLAG_FILTER_FUNC;
    if (rt->in_build_stack_trace || !(captured || needs_backtrace(error)))
        return;
    JSValue target = js_dup(error);
    JSObject *object = JS_VALUE_GET_OBJ(target);
    if (JS_IsFunction(ctx, ctx->error_prepare_stack)) {
        engine_backtrace(ctx, target, above, file, line, column, flags);
        if (!captured && object->class_id == JS_CLASS_ERROR)
            JS_DefinePropertyValue(ctx, target, JS_ATOM_stack, js_dup(object->u.object_data),
                                   STACK_FLAGS);
    } else if (object->extensible && object->class_id != JS_CLASS_PROXY) {
        JSValue pending = JS_GetException(ctx);
        rt->in_build_stack_trace = true;
        JSValue frames =
            write_frames(ctx, first_frame(ctx, target, above, flags), file, line, column);
        rt->in_build_stack_trace = false;
        if (JS_IsString(frames) && delete_property(ctx, object, JS_ATOM_stack) > 0) {
            void *odd = (char *)JS_VALUE_GET_PTR(frames) + 1;
            JS_DefineAutoInitProperty(ctx, target, JS_ATOM_stack, JS_AUTOINIT_ID_PROP, odd,
                                      STACK_FLAGS);
        }
        JS_Throw(ctx, pending);
    }
    JS_FreeValue(ctx, target);
}
