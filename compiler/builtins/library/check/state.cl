// The runtime of checked kernels: what it knows of a group and of a work-item. `passes/src/check` adds the calls, and
// `epicl_abi::check` declares the constants and the table. Functions that are not `noinline` end up in the kernel.
//
// A group runs on one thread, so only what groups share needs atomics. Epiphany has no room for shadow memory.

#define __CHECK_SHADOWS (!__EPICL_EPIPHANY__)
#define __CHECK_PLACE(how) ((how) >> __check_PLACE_SHIFT & (__check_PLACES - 1))
#define __CHECK_AT(type, address) ((generic type *)(size_t)(address))
#define __CHECK_LOGGED_COPIES 1024

// The times up to which a work-item's accesses are released. A group's entry is for all its work-items.
typedef struct {
    uint to_group[2], to_device, padding;
} __check_Release;

// What is too large for local memory. Shadows of local memory follow.
typedef struct {
    uint is_taken;
    struct { uint since, how; } events[__check_EVENTS];
    struct { ulong hash; uint number, how; } copies[__CHECK_LOGGED_COPIES];
} __check_State;

// Arrays of two are for global and for local memory.
typedef struct {
    generic __check_Header *table;
    generic __check_Object *objects, *variables;
    constant uint *places;
    constant char *texts;
    size_t number;
    uint items, variable_count;
    // The barrier at which work-items are gathering, and what the first of them brought.
    uint barriers, arrived, barrier, flags, first_copies, first_waits;
#if __CHECK_SHADOWS
    generic __check_State *state;
    generic __check_Release *releases;
    size_t local_bytes;
    // The bits of `Object::writers` that count.
    ulong writers;
    // The ticket of work-item 0 at this time.
    ulong ticket;
    ulong pending_events, awaited_events;
    uint item_bits, group_shift, tick, last_tick, epoch[2], sub_group_size, copies, ended;
    bool is_alone, strict_writes, has_acquired, sees_others;
#endif
} __check_Group;

typedef struct {
    generic __check_Group *group;
    // Of the last load that found uninitialised bits, and then the bits of the very last.
    generic __check_Object *undefined_object;
    size_t undefined_address;
    ulong undefined;
    uint undefined_how, copies, waits, acquired, sub_group_epoch[2];
    ushort id, barriers;
    uchar event, polled_scope;
    bool sees_others;
} __check_Item;

generic __check_Group *__check_group(void) {
    local __check_Group group;
    return &group;
}

// The pass puts this, the descriptions of the variables and a barrier before the kernel.
uint __check_begin(generic void *item_, generic void *variables, generic void *places, generic void *texts,
                   ulong writers) {
    typedef char item_fits[sizeof(__check_Item) <= __check_ITEM_BYTES ? 1 : -1];
    typedef char state_fits[sizeof(__check_State) <= __check_STATE_BYTES ? 1 : -1];
    generic __check_Item *item = item_;
    *item = (__check_Item){.group = __check_group(), .id = __local_linear_id()};
    if (item->id != 0)
        return 0;
    size_t number = (__ir_group_id(2) * __ir_num_groups(1) + __ir_group_id(1)) * __ir_num_groups(0) + __ir_group_id(0);
    *item->group = (__check_Group){
        .table = (generic void *)__ir_check_table(),
        .variables = variables,
        .places = (constant uint *)places,
        .texts = (constant char *)texts,
        .number = number,
        .items = __ir_local_size(0) * __ir_local_size(1) * __ir_local_size(2),
    };
    __check_open(item->group, writers, __ir_max_sub_group_size());
    return 1;
}

__attribute__((noinline)) void __check_open(generic __check_Group *group, ulong writers, uint sub_group_size) {
    generic __check_Header *table = group->table;
    group->objects = (generic __check_Object *)((generic __check_Report *)(table + 1) + (size_t)table->reports);
#if __CHECK_SHADOWS
    size_t stride = __check_STATE_BYTES + (1 + __check_HISTORY_SCALE) * table->local_bytes;
    uint count = table->state_count, index = (size_t)group / 4096 % count;
    do {
        index = (index + 1) % count;
        group->state = __CHECK_AT(__check_State, table->states + index * stride);
    } while (__ir_atomic_exchange(&group->state->is_taken, 1u));
    group->releases = __CHECK_AT(__check_Release, table->releases) + group->number * (size_t)(table->items + 1);
    group->writers = table->tick_bits ? writers : 0;
    group->item_bits = table->item_bits;
    group->group_shift = table->item_bits + table->tick_bits;
    group->ticket = (ulong)group->number << group->group_shift;
    group->last_tick = (1u << table->tick_bits) - 1;
    group->sub_group_size = sub_group_size;
    group->is_alone = count == 1;
    group->strict_writes = table->strict_writes;
#endif
}

generic void *__check_argument(generic void *item_, uint index) {
    return ((generic __check_Item *)item_)->group->objects + index;
}

// Describes the group's next variable. One that the table lists shares that object's shadows.
__attribute__((noinline)) void __check_variable(generic void *item_, generic void *start, size_t size, uint number,
        uint name, uint flags, uint may_race) {
    generic __check_Group *group = ((generic __check_Item *)item_)->group;
    __check_Object object = {(size_t)start, size, flags, number, name};
    if (number != __check_VARIABLE)
        object.size = size = group->objects[number].size;
#if __CHECK_SHADOWS
    size_t skew = (size_t)start & 3, bytes = (skew + size + 7) & ~(size_t)7, room = group->table->local_bytes;
    if (!(flags & __check_LOCAL)) {
        generic __check_Object *whole = __check_find(group, (size_t)start, size);
        if (whole)
            object.history = whole->history, object.writers = whole->writers;
    } else if (bytes <= room - group->local_bytes) {
        size_t shadows = (size_t)group->state + __check_STATE_BYTES, base = (size_t)start - skew;
        // The history needs no clearing, since it names its group.
        for (size_t at = 0; at < bytes; at += 8)
            *__CHECK_AT(ulong, shadows + group->local_bytes + at) = 0;
        object.defined = shadows + group->local_bytes - base;
        object.history = shadows + room + (group->local_bytes - base) * __check_HISTORY_SCALE;
        object.writers = (ulong)may_race << 63;
        group->local_bytes += bytes;
    }
#endif
    group->variables[group->variable_count++] = object;
}

// Describes a private variable, whose shadow is another or null.
void __check_private(generic void *object, generic void *start, size_t size, uint name, generic void *shadow) {
    size_t defined = shadow ? (size_t)shadow - (size_t)start : 0;
    *(generic __check_Object *)object = (__check_Object){(size_t)start, size, 0, __check_VARIABLE, name, defined};
}

// Moves the group's clock on. When that has run out, the rest of the group goes unchecked for races.
uint __check_tick(generic __check_Group *group) {
#if __CHECK_SHADOWS
    if (group->tick == group->last_tick) {
        group->writers = 0;
    } else {
        group->tick++;
        group->ticket += 1ul << group->item_bits;
    }
    return group->tick;
#else
    return 0;
#endif
}

void __check_end(generic void *item) {
#if __CHECK_SHADOWS
    __check_close(item);
#endif
}

__attribute__((noinline)) void __check_close(generic __check_Item *item) {
#if __CHECK_SHADOWS
    generic __check_Group *group = item->group;
    if (group->ended == 0)
        group->first_copies = item->copies;
    __check_same_copies(item);
    if (++group->ended < group->items)
        return;
    for (ulong events = group->pending_events; events; events &= events - 1)
        __check_fault(item, __check_UnawaitedCopy, group->state->events[__ir_ctz(events)].how);
    __ir_atomic_store(&group->state->is_taken, 0u);
#endif
}
