// Allocation that never fails where a script could catch it, and the pace of cycle collection.

static void *granted(void *block) {
    if (!block)
        host_out_of_memory();
    return block;
}

// What the engine holds before any script runs, and the most that it may hold.
static size_t idle_size;
static uint64_t ceiling = SIZE_MAX;

// The memory that the instance takes without growing. host/src/sandbox/instance/footprint.rs reads
// it.
static struct {
    uint32_t most_heap, stack_top, deepest_frame;
} footprint;
IMPORT("footprint") void host_footprint(void *figures);

static inline void note_frame(void *frame) {
    if ((uintptr_t)frame < footprint.deepest_frame)
        footprint.deepest_frame = (uintptr_t)frame;
}

static void note_allocation(int64_t more) {
    int64_t heap =
        idle_size ? (int64_t)context->rt->malloc_state.malloc_size + more - (int64_t)idle_size : 0;
    if (heap > footprint.most_heap)
        footprint.most_heap = min_int64(heap, UINT32_MAX);
}

static void *allocate(void *opaque, size_t size) {
    note_allocation(size);
    return granted(malloc(size));
}

static void *allocate_zeroed(void *opaque, size_t count, size_t size) {
    note_allocation((int64_t)count * size);
    return granted(calloc(count, size));
}

static void *reallocate(void *opaque, void *block, size_t size) {
    note_allocation((int64_t)size - (int64_t)malloc_usable_size(block));
    return granted(realloc(block, size));
}

static void release(void *opaque, void *block) {
    free(block);
}
static size_t usable_size(const void *block) {
    return malloc_usable_size((void *)block);
}

static const JSMallocFunctions allocator = {allocate_zeroed, allocate, release, reallocate,
                                            usable_size};

#define LEAST_GROWTH (4 << 20)
#define LEAST_GROWTH_NEAR_THE_LIMIT (256 << 10)

static size_t next_collection(size_t used) {
    int64_t room = (int64_t)ceiling - (int64_t)used;
    int64_t growth = min_int64(max_int64((int64_t)used - idle_size, LEAST_GROWTH),
                               max_int64(room / 3, LEAST_GROWTH_NEAR_THE_LIMIT));
    return min_int64(used + growth, SIZE_MAX);
}

static void set_memory_limit(JSRuntime *rt, uint64_t limit) {
    footprint.stack_top = footprint.deepest_frame = rt->stack_top;
    host_footprint(&footprint);
    ceiling = idle_size + (limit < SIZE_MAX ? limit : SIZE_MAX);
    rt->malloc_gc_threshold = next_collection(rt->malloc_state.malloc_size);
}

NATIVE(native_memory_usage) {
    JSValue sizes[] = {js_number(ctx->rt->malloc_state.malloc_size),
                       js_number(__builtin_wasm_memory_size(0) * 65536.0)};
    return js_create_array(ctx, 2, sizes);
}

static const JSCFunctionListEntry memory_natives[] = {
    JS_CFUNC_DEF("memoryUsage", 0, native_memory_usage),
};
