// The loads, stores, copies and atomics of a checked kernel. Each comes with the object that its pointer was made
// from, or null. A write that is refused does not happen, and a read gives 0.

// Memory that is not aligned goes byte by byte. It is volatile so that no wait for another group is optimised away.
ulong __check_get(size_t address, uint length) {
    if (length == 4 && !(address & 3))
        return *__CHECK_AT(volatile uint, address);
    if (length == 8 && !(address & 7))
        return *__CHECK_AT(volatile ulong, address);
    ulong bits = 0;
#pragma nounroll
    while (length--)
        bits = bits << 8 | *__CHECK_AT(volatile uchar, address + length);
    return bits;
}

void __check_put(size_t address, uint length, ulong bits) {
    if (length == 4 && !(address & 3)) {
        *__CHECK_AT(volatile uint, address) = bits;
    } else if (length == 8 && !(address & 7)) {
        *__CHECK_AT(volatile ulong, address) = bits;
    } else {
#pragma nounroll
        for (; length--; bits >>= 8)
            *__CHECK_AT(volatile uchar, address++) = bits;
    }
}

bool __check_holds(generic __check_Object *object, size_t address, size_t length) {
    size_t offset = address - (size_t)object->start, size = object->size;
    return (offset <= size) & (length <= size - offset);
}

// The smallest object that holds these bytes.
__attribute__((noinline)) generic __check_Object *__check_find(generic __check_Group *group, size_t address,
        size_t length) {
    for (uint i = 0; i < group->variable_count; i++) {
        if (__check_holds(group->variables + i, address, length))
            return group->variables + i;
    }
    generic __check_Object *found = 0, *end = group->objects + (size_t)group->table->objects;
    for (generic __check_Object *object = group->objects; object < end; object++) {
        bool is_smaller = !found || (size_t)object->size < (size_t)found->size;
        if (is_smaller && !(object->flags & __check_LOCAL) && __check_holds(object, address, length))
            found = object;
    }
    return found;
}

bool __check_is_mapped(generic __check_Group *group, size_t address, size_t length, uint how) {
    generic __check_Mapping *mapping = (generic __check_Mapping *)(group->objects + (size_t)group->table->objects);
    for (size_t left = group->table->mappings; left > 0; left--, mapping++) {
        size_t start = mapping->start, end = start + (size_t)mapping->size;
        if (address < end && start < address + length && ((how & __check_WRITE) || (uint)mapping->is_written))
            return true;
    }
    return false;
}

// For memory of which nothing is known.
constant ulong __check_anywhere[8] = {0, ~0ul, 0, __check_UNKNOWN};

// Reports what is wrong with an access. Gives its object, or null if it must not happen.
__attribute__((noinline)) generic __check_Object *__check_examine(generic __check_Item *item,
        generic __check_Object *object, size_t address, size_t length, uint how) {
    if (how & __check_UNDEFINED_ADDRESS)
        __check_undefined(item, __check_UndefinedAddress, how);
    // An address alone may be reached through several objects, which differ in what they allow.
    uint flags = object ? (uint)object->flags : 0;
    if (!object && !(how & __check_PRIVATE))
        object = __check_find(item->group, address, length);
    if (!object && !(how & __check_LISTED))
        object = (generic __check_Object *)__check_anywhere;
    uint kind;
    if (!object || !__check_holds(object, address, length))
        kind = __check_OutOfBounds;
    else if (how & __check_WRITE && flags & __check_READ_ONLY)
        kind = __check_ReadOnly;
    else if ((!(how & __check_WRITE) || how & __check_ATOMIC) && flags & __check_WRITE_ONLY)
        kind = __check_WriteOnly;
    else if (address & ((1 << (how >> __check_ALIGNMENT_SHIFT)) - 1))
        kind = __check_Misaligned;
    else if ((uint)object->flags & __check_MAPPED && __check_is_mapped(item->group, address, length, how))
        kind = __check_Mapped;
    else
        return object;
    __check_bad_access(item, kind, kind == __check_WriteOnly ? how & ~__check_WRITE : how, object, address, length);
    return kind == __check_OutOfBounds || kind == __check_ReadOnly ? 0 : object;
}

generic __check_Object *__check_admit(generic __check_Item *item, generic __check_Object *object, size_t address,
        size_t length, uint how, uint forbidden) {
    uint is_odd = (address & ((1 << (how >> __check_ALIGNMENT_SHIFT)) - 1)) | (how & __check_UNDEFINED_ADDRESS);
    if (object && __check_holds(object, address, length) & !(is_odd | (object->flags & (forbidden | __check_MAPPED))))
        return object;
    return __check_examine(item, object, address, length, how);
}

bool __check_may_race(generic __check_Item *item, generic __check_Object *object) {
#if __CHECK_SHADOWS
    return object->writers & item->group->writers;
#else
    return false;
#endif
}

// The bits of up to 8 bytes that were never written.
ulong __check_undefined_bits(generic __check_Object *object, size_t address, uint length) {
    if (!(size_t)object->defined)
        return 0;
    return ~__check_get(address + (size_t)object->defined, length) & ~0ul >> (64 - 8 * length);
}

// This and the next take an access that was admitted.
ulong __check_fetch(generic __check_Item *item, generic __check_Object *object, size_t address, uint length, uint how) {
    if (__check_may_race(item, object))
        __check_visit(item, object, address, length, how, 0);
    ulong undefined = item->undefined = __check_undefined_bits(object, address, length);
    if (undefined && object->flags & (__check_VISIBLE | __check_LOCAL))
        item->undefined_object = object, item->undefined_address = address, item->undefined_how = how;
    return __check_get(address, length);
}

void __check_deposit(generic __check_Item *item, generic __check_Object *object, size_t address, uint length, uint how,
        ulong bits, ulong undefined) {
    if ((size_t)object->defined)
        __check_put(address + (size_t)object->defined, length, ~undefined);
    if (__check_may_race(item, object))
        __check_visit(item, object, address, length, how, bits);
    else
        __check_put(address, length, bits);
}

// Leaves the uninitialised bits for `__check_loaded`.
__attribute__((noinline)) ulong __check_load(generic void *item_, uint how, generic void *known,
        generic void *pointer) {
    generic __check_Item *item = item_;
    uint length = how >> __check_LENGTH_SHIFT & 15;
    generic __check_Object *object = __check_admit(item, known, (size_t)pointer, length, how, __check_WRITE_ONLY);
    if (!object)
        return item->undefined = 0;
    return __check_fetch(item, object, (size_t)pointer, length, how);
}

ulong __check_loaded(generic void *item) { return ((generic __check_Item *)item)->undefined; }

__attribute__((noinline)) void __check_store(generic void *item, uint how, generic void *known, generic void *pointer,
        ulong bits, ulong undefined) {
    uint length = how >> __check_LENGTH_SHIFT & 15;
    generic __check_Object *object = __check_admit(item, known, (size_t)pointer, length, how, __check_READ_ONLY);
    if (!object)
        return;
    if (undefined && (uint)object->flags & __check_VISIBLE) {
        __check_undefined(item, __check_UndefinedStore, how);
        undefined = 0;
    }
    __check_deposit(item, object, (size_t)pointer, length, how, bits, undefined);
}

// Copying is no use of a value, since structs have padding. A null source stands for the byte `from`, many times.
__attribute__((noinline)) void __check_move(generic __check_Item *item, uint how, generic __check_Object *target,
        size_t to, uint from_how, generic __check_Object *source, size_t from, size_t bytes) {
    uint step = (to | bytes | (source ? from : 0)) & 3 ? 1 : 4;
    for (size_t at = 0; at < bytes; at += step) {
        item->undefined = 0;
        ulong bits = source ? __check_fetch(item, source, from + at, step, from_how) : (uchar)from * 0x01010101u;
        __check_deposit(item, target, to + at, step, how, bits, item->undefined);
    }
}

__attribute__((noinline)) void __check_copy(generic void *item, uint how, generic void *target, generic void *to,
        uint from_how, generic void *source, generic void *from, size_t bytes) {
    if (bytes == 0)
        return;
    source = __check_examine(item, source, (size_t)from, bytes, from_how);
    target = __check_examine(item, target, (size_t)to, bytes, how);
    if (target)
        __check_move(item, how, target, (size_t)to, from_how, source, source ? (size_t)from : 0, bytes);
}

__attribute__((noinline)) void __check_fill(generic void *item, uint how, generic void *target, generic void *to,
        uint byte, size_t bytes) {
    if (bytes > 0 && (target = __check_examine(item, target, (size_t)to, bytes, how)))
        __check_move(item, how, target, (size_t)to, 0, 0, byte, bytes);
}

// Says whether the kernel may go on to do the operation. `passes/src/check/access.rs` has the bits of `effect`.
__attribute__((noinline)) uint __check_atomic(generic void *item_, uint how, generic void *known,
        generic void *pointer, uint effect, uint order, uint scope, ulong expected, ulong undefined) {
    enum { READS = 1, USES = 2, COMPARES = 4 };
    generic __check_Item *item = item_;
    size_t address = (size_t)pointer;
    uint length = how >> __check_LENGTH_SHIFT & 15;
    uint as_examined = effect & READS ? how : how & ~__check_ATOMIC;
    generic __check_Object *object = __check_examine(item, known, address, length, as_examined);
    if (!object || address & (length - 1))
        return 0;
    if (undefined && (uint)object->flags & __check_VISIBLE) {
        __check_undefined(item, __check_UndefinedStore, how);
        undefined = 0;
    }
#if __CHECK_SHADOWS
    if (effect & USES && __check_undefined_bits(object, address, length))
        __check_bad_access(item, __check_UndefinedAtomic, how, object, address, length);
    if (effect & COMPARES && __check_get(address, length) != expected)
        how &= ~__check_WRITE;
    if (how & __check_WRITE && object->defined)
        __check_put(address + (size_t)object->defined, length, ~undefined);
    if (effect & READS) {
        if (__check_reach(scope) > item->polled_scope)
            item->polled_scope = __check_reach(scope);
        __check_acquire(item, order, scope);
    }
    if (__check_reach(scope) != memory_scope_device)
        how |= __check_GROUP;
    if (__check_may_race(item, object))
        __check_visit(item, object, address, length, how, 0);
    // Another group may yet change the word so that a comparison succeeds.
    if (how & __check_WRITE || effect & COMPARES)
        __check_release(item, CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, order, scope);
#endif
    return 1;
}
