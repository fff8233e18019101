// What util.inspect and util.types need to see, and JavaScript cannot.

NATIVE(native_class_of) {
    if (!JS_IsObject(argv[0]))
        return js_empty_string(ctx->rt);
    switch (JS_GetClassID(argv[0])) {
    case JS_CLASS_PROXY: return JS_NewString(ctx, "Proxy");
    case JS_CLASS_MODULE_NS: return JS_NewString(ctx, "Module");
    default: return JS_AtomToString(ctx, ctx->rt->class_array[JS_GetClassID(argv[0])].class_name);
    }
}

NATIVE(native_promise_state) {
    JSValue parts[] = {js_int32(JS_PromiseState(ctx, argv[0])), JS_PromiseResult(ctx, argv[0])};
    return JS_NewArrayFrom(ctx, 2, parts);
}

NATIVE(native_proxy_parts) {
    JSProxyData *proxy = JS_GetOpaque(argv[0], JS_CLASS_PROXY);
    if (!proxy)
        return JS_UNDEFINED;
    JSValueConst parts[] = {proxy->is_revoked ? JS_NULL : proxy->target,
                            proxy->is_revoked ? JS_NULL : proxy->handler};
    return js_create_array(ctx, 2, parts);
}

NATIVE(native_preview_entries) {
    bool is_set = JS_GetClassID(argv[0]) == JS_CLASS_SET_ITERATOR;
    JSMapIteratorData *iterator = JS_GetOpaque2(ctx, argv[0], JS_CLASS_MAP_ITERATOR + is_set);
    if (!iterator)
        return JS_EXCEPTION;
    JSValue entries = JS_NewArray(ctx);
    JSMapState *map = JS_GetOpaque(iterator->obj, JS_CLASS_MAP + is_set);
    struct list_head *link = !map                   ? NULL
                             : iterator->cur_record ? iterator->cur_record->link.next
                                                    : map->records.next;
    for (uint32_t count = 0; map && link != &map->records; link = link->next) {
        JSMapRecord *entry = list_entry(link, JSMapRecord, link);
        if (entry->empty)
            continue;
        if (iterator->kind != JS_ITERATOR_KIND_VALUE)
            JS_DefinePropertyValueUint32(ctx, entries, count++, js_dup(entry->key), JS_PROP_C_W_E);
        if (iterator->kind != JS_ITERATOR_KIND_KEY)
            JS_DefinePropertyValueUint32(ctx, entries, count++,
                                         js_dup(is_set ? entry->key : entry->value), JS_PROP_C_W_E);
    }
    JSValue parts[] = {entries, js_bool(iterator->kind == JS_ITERATOR_KIND_KEY_AND_VALUE)};
    return JS_NewArrayFrom(ctx, 2, parts);
}

NATIVE(native_named_keys) {
    JSObject *object = JS_IsObject(argv[0]) ? JS_VALUE_GET_OBJ(argv[0]) : NULL;
    if (!object)
        return JS_ThrowTypeErrorNotAnObject(ctx);
    // The elements of a dense array are not in its shape, and listing keys runs no script, so they
    // can be hidden.
    uint32_t elements = object->fast_array ? object->u.array.count : 0, count, index;
    if (object->fast_array)
        object->u.array.count = 0;
    JSPropertyEnum *keys;
    int failed = JS_GetOwnPropertyNames(ctx, &keys, &count, argv[0],
                                        JS_GPN_STRING_MASK | JS_GPN_SYMBOL_MASK);
    if (elements)
        object->u.array.count = elements;
    if (failed)
        return JS_EXCEPTION;
    JSValue named = JS_NewArray(ctx);
    for (uint32_t i = 0, length = 0; i < count; i++) {
        if (!JS_AtomIsArrayIndex(ctx, &index, keys[i].atom))
            JS_DefinePropertyValueUint32(ctx, named, length++, JS_AtomToValue(ctx, keys[i].atom),
                                         JS_PROP_C_W_E);
    }
    js_free_prop_enum(ctx, keys, count);
    return named;
}

static const JSCFunctionListEntry reflect_natives[] = {
    JS_CFUNC_DEF("classOf", 1, native_class_of),
    JS_CFUNC_DEF("namedKeys", 1, native_named_keys),
    JS_CFUNC_DEF("promiseState", 1, native_promise_state),
    JS_CFUNC_DEF("proxyParts", 1, native_proxy_parts),
    JS_CFUNC_DEF("previewEntries", 1, native_preview_entries),
};
