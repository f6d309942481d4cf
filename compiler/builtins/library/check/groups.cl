// What the work-items of a checked group must do together: barriers and asynchronous copies.

// `barrier` tells one barrier of the kernel from another.
__attribute__((noinline)) void __check_arrive(generic void *item_, uint how, uint barrier, uint flags, uint scope) {
    generic __check_Item *item = item_;
    generic __check_Group *group = item->group;
    item->barriers = group->barriers;
    if (group->arrived++ == 0) {
        group->barrier = barrier, group->flags = flags;
        group->first_copies = item->copies, group->first_waits = item->waits;
    } else if (barrier != group->barrier || flags != group->flags) {
        __check_fault(item, __check_DivergentBarrier, how);
    } else if (item->waits != group->first_waits) {
        __check_fault(item, __check_DivergentWait, how);
    }
    item->waits = 0;
#if __CHECK_SHADOWS
    __check_same_copies(item);
    if (__check_reach(scope) == memory_scope_device)
        __check_fence(item, how, flags, memory_order_acq_rel, scope);
#endif
}

// The first work-item to leave a barrier does the work.
__attribute__((noinline)) void __check_depart(generic void *item_, uint how) {
    generic __check_Item *item = item_;
    generic __check_Group *group = item->group;
    if (item->barriers != (ushort)group->barriers)
        return;
    if (group->arrived != group->items)
        __check_fault(item, __check_DivergentBarrier, how);
    group->barriers++, group->arrived = 0;
#if __CHECK_SHADOWS
    uint now = __check_tick(group);
    if (group->flags & ~CLK_LOCAL_MEM_FENCE)
        group->epoch[0] = now;
    if (group->flags & CLK_LOCAL_MEM_FENCE)
        group->epoch[1] = now;
    group->sees_others = group->has_acquired;
    group->pending_events &= ~group->awaited_events;
    group->awaited_events = 0;
#endif
}

// After the barrier.
__attribute__((noinline)) void __check_sub_group_barrier(generic void *item_, uint how, uint flags, uint scope) {
#if __CHECK_SHADOWS
    generic __check_Item *item = item_;
    uint now = __check_tick(item->group);
    if (flags & ~CLK_LOCAL_MEM_FENCE)
        item->sub_group_epoch[0] = now;
    if (flags & CLK_LOCAL_MEM_FENCE)
        item->sub_group_epoch[1] = now;
    item->sees_others = item->group->has_acquired;
    if (scope != memory_scope_sub_group)
        __check_fence(item, how, flags, memory_order_acq_rel, scope);
#endif
}

ulong __check_mix(ulong hash, ulong word) { return __ir_rotl((hash ^ word) * 0x9E3779B97F4A7C15ul, 29ul); }

// At a barrier or the kernel's end, every work-item has asked for as many copies as the first.
void __check_same_copies(generic __check_Item *item) {
#if __CHECK_SHADOWS
    generic __check_Group *group = item->group;
    if (item->copies != group->first_copies) {
        uint extra = __ir_umin(item->copies, group->first_copies);
        __check_fault(item, __check_DivergentCopy, group->state->copies[extra % __CHECK_LOGGED_COPIES].how);
    }
#endif
}

// A new event is the number of its first copy, from 1, which all work-items agree on without asking each other.
__attribute__((noinline)) generic void *__check_async_copy(generic void *item_, uint how, generic void *to,
        generic void *from, size_t bytes, size_t count, size_t to_stride, size_t from_stride, generic void *given) {
    generic __check_Item *item = item_;
    uint number = item->copies++;
    size_t event = given ? (size_t)given : item->copies;
#if __CHECK_SHADOWS
    generic __check_Group *group = item->group;
    ulong hash = __check_mix(__check_mix(__check_mix(how, (size_t)to), (size_t)from), event);
    hash = __check_mix(__check_mix(__check_mix(__check_mix(hash, bytes), count), to_stride), from_stride);
    uint entry = number % __CHECK_LOGGED_COPIES, slot = item->event = event % __check_EVENTS;
    generic __check_State *state = group->state;
    if (number == group->copies) {
        group->copies++;
        state->copies[entry].hash = hash, state->copies[entry].number = number, state->copies[entry].how = how;
        if (!(group->pending_events >> slot & 1))
            state->events[slot].since = __check_tick(group), state->events[slot].how = how;
        group->pending_events |= 1ul << slot;
    } else if (state->copies[entry].number == number && state->copies[entry].hash != hash) {
        __check_fault(item, __check_DivergentCopy, how);
    }
#endif
    return (generic void *)event;
}

__attribute__((noinline)) void __check_transfer(generic void *item, uint how, generic void *target, generic void *to,
        generic void *source, generic void *from, size_t bytes, size_t to_stride, size_t from_stride, size_t count) {
    if (to_stride == 1 && from_stride == 1 && __ir_umulhi(bytes, count) == 0)
        bytes *= count, count = 1;
    for (size_t i = 0; i < count; i++) {
        generic uchar *next_to = (generic uchar *)to + i * to_stride * bytes;
        generic uchar *next_from = (generic uchar *)from + i * from_stride * bytes;
        __check_copy(item, how | __check_WRITE, target, next_to, how, source, next_from, bytes);
        // A count that is far too large would keep the kernel here.
        if ((target && !__check_holds(target, (size_t)next_to, bytes))
            || (source && !__check_holds(source, (size_t)next_from, bytes)))
            break;
    }
}

// The events stay pending until the barrier that follows is over.
__attribute__((noinline)) void __check_wait(generic void *item_, uint how, uint count, generic void *events) {
    generic __check_Item *item = item_;
    for (int i = 0; i < (int)count; i++) {
        size_t event = ((generic size_t *)events)[i];
        item->waits = item->waits * 31 + event;
        if (event - 1 >= item->copies)
            __check_fault(item, __check_InvalidEvent, how);
#if __CHECK_SHADOWS
        else
            item->group->awaited_events |= 1ul << event % __check_EVENTS;
#endif
    }
}
