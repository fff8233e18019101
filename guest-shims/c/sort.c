// Array.prototype.sort, making V8's comparisons in V8's order. A comparator that is inconsistent,
// such as
// `(a, b) => a > b`, then gives Node's result. Past 64 elements V8 also gallops, which only a
// random comparator shows.

// The comparator always gets the later element first.
static bool precedes(ValueSlot *later, ValueSlot *earlier, void *order) {
    return js_array_cmp_generic(later, earlier, order) < 0;
}

// Takes the run that is already ascending or descending, and inserts the rest by binary search.
static void sort_short(ValueSlot *slots, size_t count, void *order) {
    if (count < 2)
        return;
    bool descending = precedes(&slots[1], &slots[0], order);
    size_t sorted = 2;
    while (sorted < count && precedes(&slots[sorted], &slots[sorted - 1], order) == descending)
        sorted++;
    for (size_t i = 0; descending && i < sorted / 2; i++) {
        ValueSlot first = slots[i];
        slots[i] = slots[sorted - 1 - i];
        slots[sorted - 1 - i] = first;
    }
    for (; sorted < count; sorted++) {
        size_t low = 0, high = sorted;
        while (low < high) {
            size_t middle = low + (high - low) / 2;
            if (precedes(&slots[sorted], &slots[middle], order))
                high = middle;
            else
                low = middle + 1;
        }
        ValueSlot inserted = slots[sorted];
        memmove(&slots[low + 1], &slots[low], (sorted - low) * sizeof(ValueSlot));
        slots[low] = inserted;
    }
}

static void sort_and_merge(ValueSlot *slots, size_t count, ValueSlot *spare, void *order) {
    if (count < 64)
        return sort_short(slots, count, order);
    size_t half = count / 2, left = 0, right = half;
    sort_and_merge(slots, half, spare, order);
    sort_and_merge(slots + half, count - half, spare, order);
    if (!precedes(&slots[half], &slots[half - 1], order))
        return;
    memcpy(spare, slots, half * sizeof(ValueSlot));
    for (ValueSlot *out = slots; left < half; out++)
        *out = right < count && precedes(&slots[right], &spare[left], order) ? slots[right++]
                                                                             : spare[left++];
}

static void sort_as_v8(void *slots, size_t count, void *order) {
    ValueSlot *spare = count < 64 ? NULL : allocate(NULL, count / 2 * sizeof(ValueSlot));
    sort_and_merge(slots, count, spare, order);
    free(spare);
}
