// "order.total is not a function": the name of the value at fault, read back from the bytecode that
// failed on it.

typedef struct {
    JSContext *ctx;
    JSFunctionBytecode *code;
    const uint8_t **instructions;
    int count;
    // The index of the instruction that failed.
    int failed;
    StringBuffer out;
} Reader;

// How many arguments a call instruction takes from the stack, beyond its fixed operands.
static int argument_count(const uint8_t *at) {
    switch (short_opcode_info(*at).fmt) {
    case OP_FMT_npop:
    case OP_FMT_npop_u16: return get_u16(at + 1);
    case OP_FMT_npopx: return *at - OP_call0;
    default: return 0;
    }
}

// The instruction at or before `index` that made the value `depth` places below the top, or -1 past
// a branch.
static int producer(Reader *reader, int index, int depth) {
    for (; index >= 0; index--) {
        const uint8_t *at = reader->instructions[index];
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
    case OP_get_loc:
    case OP_get_loc_check: return code->vardefs[code->arg_count + get_u16(at + 1)].var_name;
    case OP_get_loc8: return code->vardefs[code->arg_count + at[1]].var_name;
    case OP_get_loc0 ... OP_get_loc3:
        return code->vardefs[code->arg_count + *at - OP_get_loc0].var_name;
    case OP_get_var_ref:
    case OP_get_var_ref_check: return code->closure_var[get_u16(at + 1)].var_name;
    case OP_get_var_ref0 ... OP_get_var_ref3:
        return code->closure_var[*at - OP_get_var_ref0].var_name;
    default: return JS_ATOM_NULL;
    }
}

// The stack depth of a call's callee, or -1 for any other instruction.
static int callee_depth(const uint8_t *at) {
    switch (*at) {
    case OP_call:
    case OP_tail_call:
    case OP_call_method:
    case OP_tail_call_method:
    case OP_call0 ... OP_call3: return argument_count(at);
    default: return -1;
    }
}

static void describe(Reader *reader, int index, int budget) {
    const uint8_t *at = index < 0 || budget == 0 ? NULL : reader->instructions[index];
    JSAtom name = at ? variable_name(reader->code, at) : JS_ATOM_NULL;
    if (at && (*at == OP_get_field || *at == OP_get_field2)) {
        describe(reader, producer(reader, index - 1, 0), budget - 1);
        string_buffer_putc8(&reader->out, '.');
        name = get_u32(at + 1);
    } else if (at && callee_depth(at) >= 0) {
        describe(reader, producer(reader, index - 1, callee_depth(at)), budget - 1);
        string_buffer_puts8(&reader->out, "(...)");
        return;
    }
    if (name == JS_ATOM_NULL)
        string_buffer_puts8(&reader->out, "(intermediate value)");
    else
        string_buffer_concat_value_free(&reader->out, JS_AtomToString(reader->ctx, name));
}

// False if the failure came from inside a built-in.
static bool open_reader(JSContext *ctx, Reader *reader) {
    JSStackFrame *frame = ctx->rt->current_stack_frame;
    JSFunctionBytecode *code = frame && frame->cur_pc ? bytecode_of(frame) : NULL;
    if (!code || frame->cur_pc == code->byte_code_buf)
        return false;
    *reader = (Reader){ctx, code, allocate(NULL, code->byte_code_len * sizeof(uint8_t *))};
    for (const uint8_t *at = code->byte_code_buf; at < code->byte_code_buf + code->byte_code_len;
         at += short_opcode_info(*at).size) {
        reader->failed = at < frame->cur_pc ? reader->count : reader->failed;
        reader->instructions[reader->count++] = at;
    }
    return true;
}

// Closes the reader, and gives the name of what the instruction at `index` made, unless there is a
// `stand_in` for it.
static JSValue close_with_name(Reader *reader, int index, const char *stand_in) {
    string_buffer_init(reader->ctx, &reader->out, 32);
    if (stand_in)
        string_buffer_puts8(&reader->out, stand_in);
    else
        describe(reader, index, 8);
    free(reader->instructions);
    return string_buffer_end(&reader->out);
}

static JSValue throw_naming(Reader *reader, int index, const char *wording) {
    JSValue name = close_with_name(reader, index, NULL);
    throw_about(reader->ctx, JS_TYPE_ERROR, wording, name);
    JS_FreeValue(reader->ctx, name);
    return JS_EXCEPTION;
}

static bool has_name(Reader *reader, int index) {
    const uint8_t *at = index < 0 ? NULL : reader->instructions[index];
    return at && (*at == OP_get_field || callee_depth(at) >= 0 ||
                  variable_name(reader->code, at) != JS_ATOM_NULL);
}

static JSValue throw_not_a_function(JSContext *ctx) {
    Reader reader;
    if (!open_reader(ctx, &reader))
        return JS_ThrowTypeErrorNotAFunction(ctx);
    int depth = callee_depth(reader.instructions[reader.failed]);
    return throw_naming(&reader, depth < 0 ? -1 : producer(&reader, reader.failed - 1, depth),
                        "% is not a function");
}

static JSValue throw_not_a_constructor(JSContext *ctx, JSValueConst value) {
    Reader reader;
    if (!open_reader(ctx, &reader))
        return throw_about(ctx, JS_TYPE_ERROR, "% is not a constructor", value);
    const uint8_t *at = reader.instructions[reader.failed];
    int copy =
        *at == OP_call_constructor ? producer(&reader, reader.failed - 1, argument_count(at)) : -1;
    return throw_naming(&reader, copy > 0 ? producer(&reader, copy - 1, 0) : -1,
                        "% is not a constructor");
}

// What made the operand of the failed instruction. A pattern's value is computed after the pattern,
// and jumps back to it.
static int operand(Reader *reader) {
    int first = reader->failed -
                (reader->failed > 0 && *reader->instructions[reader->failed - 1] == OP_dup);
    for (int index = reader->failed + 1; index < reader->count; index++) {
        const uint8_t *at = reader->instructions[index];
        int jump = *at == OP_goto8    ? get_i8(at + 1)
                   : *at == OP_goto16 ? get_i16(at + 1)
                   : *at == OP_goto   ? get_i32(at + 1)
                                      : 0;
        if (jump && at + 1 + jump == reader->instructions[first])
            return producer(reader, index - 1, 0);
    }
    return producer(reader, first - 1, 0);
}

static JSValue throw_not_iterable(JSContext *ctx, JSValueConst value) {
    Reader reader;
    if (open_reader(ctx, &reader)) {
        int index = operand(&reader);
        if (has_name(&reader, index) && callee_depth(reader.instructions[index]) >= 0) {
            index = producer(&reader, index - 1, callee_depth(reader.instructions[index]));
            return throw_naming(&reader, index,
                                "% is not a function or its return value is not iterable");
        }
        if (has_name(&reader, index))
            return throw_naming(&reader, index, "% is not iterable");
        free(reader.instructions);
    }
#define NO_ITERATOR " is not iterable (cannot read property Symbol(Symbol.iterator))"
    const char *wording = JS_IsObject(value)   ? "object" NO_ITERATOR
                          : JS_IsNull(value)   ? "object %" NO_ITERATOR
                          : JS_IsNumber(value) ? "number %" NO_ITERATOR
                          : JS_IsBool(value)   ? "boolean %" NO_ITERATOR
                                               : "%" NO_ITERATOR;
    return throw_about(ctx, JS_TYPE_ERROR, wording, value);
}

// `value` is null or undefined, and is being destructured.
static JSValue throw_no_properties(JSContext *ctx, JSValueConst value) {
    Reader reader;
    if (!open_reader(ctx, &reader))
        return JS_ToObject(ctx, value);
    int index = operand(&reader), read = reader.failed + 1;
    // The pattern's first key is read within a few instructions.
    bool has_key = false;
    for (; !has_key && read < min_int(reader.count, reader.failed + 5); read += !has_key)
        has_key = *reader.instructions[read] == OP_get_field ||
                  *reader.instructions[read] == OP_get_field2;
    JSValue key =
        has_key ? JS_AtomToString(ctx, get_u32(reader.instructions[read] + 1)) : JS_UNDEFINED;
    bool awaited = index >= 0 && *reader.instructions[index] == OP_await;
    const char *nameless = awaited            ? "(intermediate value)"
                           : JS_IsNull(value) ? "object null"
                                              : "undefined";
    JSValue name = close_with_name(&reader, index, has_name(&reader, index) ? NULL : nameless);
    if (has_key)
        throw_about(ctx, JS_TYPE_ERROR, "Cannot destructure property '%' of '%' as it is %.", key,
                    name, value);
    else
        throw_about(ctx, JS_TYPE_ERROR, "Cannot destructure '%' as it is %.", name, value);
    JS_FreeValue(ctx, name);
    JS_FreeValue(ctx, key);
    return JS_EXCEPTION;
}
