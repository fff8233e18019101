// Lays out the heap that every instance starts from. After each step the host looks through all of
// its memory for the pages that it wrote, and resets those. So the heap is kept small, and what a
// step allocates lies together.

// A shim's function stands for a built-in, which shows no source. A class keeps its own, which is
// how it is told from a function.
static void drop_sources(JSRuntime *rt, JSFunctionBytecode *code) {
    if (code->source && strncmp(code->source, "class", 5) != 0) {
        js_free_rt(rt, code->source);
        code->source = NULL;
        code->source_len = 0;
    }
    for (int i = 0; i < code->cpool_count; i++) {
        if (JS_VALUE_GET_TAG(code->cpool[i]) == JS_TAG_FUNCTION_BYTECODE)
            drop_sources(rt, JS_VALUE_GET_PTR(code->cpool[i]));
    }
}

// The shims' objects are taken out of the collector's sight, and can never be freed. A collection
// would otherwise write to every page of the snapshot.
static void hide_from_collector(JSRuntime *rt) {
    JS_RunGC(rt);
    struct list_head *link, *next;
    list_for_each_safe(link, next, &rt->gc_obj_list) {
        JSGCObjectHeader *header = list_entry(link, JSGCObjectHeader, link);
        // The engine changes a shape in place only while it has one owner.
        if (JS_GC_TYPE(header) != JS_GC_OBJ_TYPE_SHAPE)
            JS_REF_COUNT(header)++;
        init_list_head(link);
    }
    init_list_head(&rt->gc_obj_list);
}

// The engine takes small blocks from arenas. Those that have room are taken off its lists.
static void close_arenas(JSRuntime *rt) {
    for (int kind = 0; kind < JS_ARENA_BLOCK_SIZE_COUNT; kind++) {
        struct list_head *open = &rt->arena_state.free_arena_list[kind], *link, *next;
        list_for_each_safe(link, next, open) init_list_head(link);
        init_list_head(open);
    }
}

// The engine frees an arena with its last block, so each of these keeps one.
static void open_arenas(JSRuntime *rt) {
    for (int kind = 0; kind < JS_ARENA_BLOCK_SIZE_COUNT; kind++)
        js_malloc_rt(rt, arena_block_sizes[kind] - sizeof(JSMallocBlockHeader));
}

// What a step may allocate before its instance has to grow, which takes system calls.
#define SPARE_ROOM (1 << 20)

// Uses up the small gaps in the C library's heap, and leaves one large one at its end.
static void fill_gaps(void) {
    void *volatile spare = allocate(NULL, SPARE_ROOM);
    for (size_t size = 32 << 10; size >= 8; size /= 2) {
        void *volatile filler;
        do
            filler = allocate(NULL, size);
        while ((uintptr_t)filler < (uintptr_t)spare);
        free(filler);
    }
    free(spare);
}

// `scrap` is a large block that is no longer needed. It becomes the first that a step allocates
// from.
static void settle_heap(JSRuntime *rt, void *scrap) {
    hide_from_collector(rt);
    close_arenas(rt);
    fill_gaps();
    free(scrap);
    open_arenas(rt);
    idle_size = rt->malloc_state.malloc_size;
}
