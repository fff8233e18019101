// "order.total is not a function": the callee's name, read back from the bytecode of the failed call.

typedef struct {
    JSContext *ctx;
    JSFunctionBytecode *code;
    const uint8_t **instructions;
    StringBuffer out;
} Callee;

// How many arguments a call instruction takes from the stack, beyond its fixed operands.
static int argument_count(const uint8_t *at) {
    switch (short_opcode_info(*at).fmt) {
    case OP_FMT_npop: case OP_FMT_npop_u16: return get_u16(at + 1);
    case OP_FMT_npopx: return *at - OP_call0;
    default: return 0;
    }
}

// The instruction at or before `index` that made the value `depth` places below the top, or -1 past a branch.
static int producer(Callee *callee, int index, int depth) {
    for (; index >= 0; index--) {
        const uint8_t *at = callee->instructions[index];
        const JSOpCode *info = &short_opcode_info(*at);
        if (info->fmt == OP_FMT_label || info->fmt == OP_FMT_label8 || info->fmt == OP_FMT_label16)
            return -1;
        if (depth < info->n_push)
            return index;
        depth += info->n_pop + argument_count(at) - info->n_push;
    }
    return -1;
}

static JSAtom variable_name(JSFunctionBytecode *code, const uint8_t *at) {
    switch (*at) {
    case OP_get_var: return get_u32(at + 1);
    case OP_push_this: return JS_ATOM_this;
    case OP_get_arg: return code->vardefs[get_u16(at + 1)].var_name;
    case OP_get_arg0 ... OP_get_arg3: return code->vardefs[*at - OP_get_arg0].var_name;
    case OP_get_loc: case OP_get_loc_check: return code->vardefs[code->arg_count + get_u16(at + 1)].var_name;
    case OP_get_loc8: return code->vardefs[code->arg_count + at[1]].var_name;
    case OP_get_loc0 ... OP_get_loc3: return code->vardefs[code->arg_count + *at - OP_get_loc0].var_name;
    case OP_get_var_ref: case OP_get_var_ref_check: return code->closure_var[get_u16(at + 1)].var_name;
    case OP_get_var_ref0 ... OP_get_var_ref3: return code->closure_var[*at - OP_get_var_ref0].var_name;
    default: return JS_ATOM_NULL;
    }
}

// The stack depth of a call's callee, or -1 for any other instruction.
static int callee_depth(const uint8_t *at) {
    switch (*at) {
    case OP_call: case OP_tail_call: case OP_call_method: case OP_tail_call_method: case OP_call0 ... OP_call3:
        return argument_count(at);
    default:
        return -1;
    }
}

static void describe(Callee *callee, int index, int budget) {
    const uint8_t *at = index < 0 || budget == 0 ? NULL : callee->instructions[index];
    JSAtom name = at ? variable_name(callee->code, at) : JS_ATOM_NULL;
    if (at && (*at == OP_get_field || *at == OP_get_field2)) {
        describe(callee, producer(callee, index - 1, 0), budget - 1);
        string_buffer_putc8(&callee->out, '.');
        name = get_u32(at + 1);
    } else if (at && callee_depth(at) >= 0) {
        describe(callee, producer(callee, index - 1, callee_depth(at)), budget - 1);
        string_buffer_puts8(&callee->out, "(...)");
        return;
    }
    if (name == JS_ATOM_NULL)
        string_buffer_puts8(&callee->out, "(intermediate value)");
    else
        string_buffer_concat_value_free(&callee->out, JS_AtomToString(callee->ctx, name));
}

static JSValue throw_not_a_function(JSContext *ctx) {
    JSStackFrame *frame = ctx->rt->current_stack_frame;
    JSFunctionBytecode *code = frame && frame->cur_pc ? bytecode_of(frame) : NULL;
    if (!code || frame->cur_pc == code->byte_code_buf)
        return JS_ThrowTypeErrorNotAFunction(ctx);
    Callee callee = {ctx, code, allocate(NULL, (frame->cur_pc - code->byte_code_buf) * sizeof(uint8_t *))};
    int last = -1;
    for (const uint8_t *at = code->byte_code_buf; at < frame->cur_pc; at += short_opcode_info(*at).size)
        callee.instructions[++last] = at;
    int depth = callee_depth(callee.instructions[last]);
    string_buffer_init(ctx, &callee.out, 32);
    describe(&callee, depth < 0 ? -1 : producer(&callee, last - 1, depth), 8);
    free(callee.instructions);
    JSValue described = string_buffer_end(&callee.out);
    const char *name = JS_ToCString(ctx, described);
    JS_ThrowTypeError(ctx, "%s is not a function", name);
    JS_FreeCString(ctx, name);
    JS_FreeValue(ctx, described);
    return JS_EXCEPTION;
}
