// Data races. Each word of memory has a history of four records, and each access is compared with those that share a
// byte with it. Whether two are ordered depends on what the program says, never on the order in which they ran.
//
// A record has a mask of bytes in bits 1 to 4, the kind and the place as in `how`, and then a ticket.

#define __CHECK_TICKET_SHIFT (64 - __check_TICKET_BITS)
#define __CHECK_KIND (__check_WRITE | __check_ATOMIC | __check_GROUP)
#define __CHECK_IS_COPY(how) (((how) & (__check_ATOMIC | __check_GROUP)) == __check_GROUP)
// In the first half of a history's first record, while a thread works on it.
#define __CHECK_LOCKED 1u

// Scopes as far as races go: `memory_scope_work_group` or `memory_scope_device`.
uint __check_reach(uint scope) {
    bool is_wide = scope == memory_scope_device || scope == memory_scope_all_devices;
    return is_wide ? memory_scope_device : memory_scope_work_group;
}

// Any release that has happened counts, on whichever atomic. That can miss a race, but not invent one.
void __check_acquire(generic __check_Item *item, uint order, uint scope) {
#if __CHECK_SHADOWS
    if (order == memory_order_relaxed || order == memory_order_release)
        return;
    item->acquired = item->group->tick;
    item->sees_others = item->group->has_acquired |= __check_reach(scope) == memory_scope_device;
#endif
}

__attribute__((noinline)) void __check_release(generic __check_Item *item, uint flags, uint order, uint scope) {
#if __CHECK_SHADOWS
    generic __check_Group *group = item->group;
    if (order == memory_order_relaxed || order == memory_order_acquire || !group->writers)
        return;
    bool is_global = flags & ~CLK_LOCAL_MEM_FENCE;
    bool leaves_group = is_global && __check_reach(scope) == memory_scope_device;
    uint now = __check_tick(group), first = item->id, end = first + 1;
    // What a barrier of the sub-group has shown this work-item goes along.
    if (item->sub_group_epoch[0] | item->sub_group_epoch[1]) {
        first -= first % group->sub_group_size;
        end = __ir_umin(first + group->sub_group_size, group->items);
    }
    for (uint id = first; id < end; id++) {
        generic __check_Release *release = group->releases + id;
        uint global_time = id == item->id ? now : item->sub_group_epoch[0];
        if (flags & CLK_LOCAL_MEM_FENCE)
            release->to_group[1] = __ir_umax(release->to_group[1], id == item->id ? now : item->sub_group_epoch[1]);
        if (is_global)
            release->to_group[0] = __ir_umax(release->to_group[0], global_time);
        if (leaves_group)
            release->to_device = __ir_umax(release->to_device, global_time);
    }
    generic __check_Release *all = group->releases + (size_t)group->table->items;
    if (leaves_group)
        all->to_device = __ir_umax(all->to_device, __ir_umax(group->epoch[0], item->acquired));
#endif
}

__attribute__((noinline)) void __check_fence(generic void *item_, uint how, uint flags, uint order, uint scope) {
#if __CHECK_SHADOWS
    generic __check_Item *item = item_;
    if (item->polled_scope)
        __check_acquire(item, order, __ir_umin(__check_reach(scope), (uint)item->polled_scope));
    __check_release(item, flags, order, scope);
#endif
}

// Whether the access of a record happens before this one, for a reason other than a barrier or being its own.
__attribute__((noinline)) bool __check_is_ordered(generic __check_Item *item, uint how, ulong record, uint is_local) {
#if __CHECK_SHADOWS
    generic __check_Group *group = item->group;
    ulong ticket = record >> __CHECK_TICKET_SHIFT;
    uint id = ticket & ((1u << group->item_bits) - 1), tick = ticket >> group->item_bits & group->last_tick;
    size_t number = ticket >> group->group_shift, items = group->table->items;
    if (number != group->number) {
        generic __check_Release *theirs = __CHECK_AT(__check_Release, group->table->releases) + number * (items + 1);
        return (item->sees_others || group->sees_others)
            && (tick < theirs[items].to_device || (!__CHECK_IS_COPY(record) && tick < theirs[id].to_device));
    }
    if (__CHECK_IS_COPY(record))
        return !(group->pending_events >> id & 1) || tick < group->state->events[id].since;
    if (tick < group->epoch[is_local])
        return true;
    if (__CHECK_IS_COPY(how))
        return group->items == 1;
    if (tick < item->sub_group_epoch[is_local] && (id ^ item->id) < group->sub_group_size)
        return true;
    return tick < item->acquired && tick < group->releases[id].to_group[is_local];
#else
    return true;
#endif
}

__attribute__((noinline)) void __check_race(generic __check_Item *item, generic __check_Object *object, size_t address,
        uint how, ulong record) {
#if __CHECK_SHADOWS
    generic __check_Group *group = item->group;
    uint place = __CHECK_PLACE(how), other = __CHECK_PLACE((uint)record);
    uint key = 1u << 31 | __ir_umax(place, other) * __check_PLACES | __ir_umin(place, other);
    generic __check_Report *report = __check_claim(item, __check_Race, how, key);
    if (!report)
        return;
    __check_put_address(item, report, object, address, 0);
    __check_put_place(group, report, 1, record);
    report->group[1] = record >> __CHECK_TICKET_SHIFT >> group->group_shift;
    report->item[1] = record >> __CHECK_TICKET_SHIFT & ((1u << group->item_bits) - 1);
#endif
}

// An access within one word. A plain write happens here, so that another thread finds its value with its record.
void __check_visit_word(generic __check_Item *item, generic __check_Object *object, size_t address, uint length,
        uint how, uint bits) {
#if __CHECK_SHADOWS
    generic __check_Group *group = item->group;
    size_t word = address & ~(size_t)3;
    generic ulong *history = __CHECK_AT(ulong, (size_t)object->history + word * __check_HISTORY_SCALE);
    uint is_local = (object->flags & __check_LOCAL) != 0, mask = ((1 << length) - 1) << (1 + (address & 3));
    bool locks = !is_local && !group->is_alone, is_copy = __CHECK_IS_COPY(how);
    ulong mine = (group->ticket + (is_copy ? item->event : item->id)) << __CHECK_TICKET_SHIFT;
    mine |= how & (((1u << __CHECK_TICKET_SHIFT) - 1) & ~31u);
    uint group_shift = group->group_shift + __CHECK_TICKET_SHIFT;
    ulong first_of_group = mine >> group_shift << group_shift;
    ulong id_bits = ((1ul << group->item_bits) - 1) << __CHECK_TICKET_SHIFT;
    ulong first_of_epoch = first_of_group + ((ulong)group->epoch[is_local] << group->item_bits << __CHECK_TICKET_SHIFT);

    ulong records[4];
    if (locks) {
        uint low;
        do
            low = __ir_atomic_exchange((global uint *)history, __CHECK_LOCKED);
        while (low == __CHECK_LOCKED);
        records[0] = (ulong)((generic uint *)history)[1] << 32 | low;
    } else {
        records[0] = history[0];
    }
    records[1] = history[1], records[2] = history[2], records[3] = history[3];

    uint changed = mask;
    if ((how & (__check_WRITE | __check_ATOMIC)) == __check_WRITE) {
        uint differs = ((uint)__check_get(address, length) ^ bits) << 8 * (address & 3);
        __check_put(address, length, bits);
        if (!group->strict_writes)
            changed = (differs & 0xFF ? 2 : 0) | (differs & 0xFF00 ? 4 : 0)
                    | (differs & 0xFF0000 ? 8 : 0) | (differs >> 24 ? 16 : 0);
    }

    // Two unordered records of the same kind stand for any number, since a later access is not both of them.
    uint vacant = 4, victim = item->id & 3, peers = 0, peer = 0;
    bool is_recorded = false;
    for (uint i = 0; i < 4; i++) {
        ulong record = records[i];
        uint shared = (uint)record & mask, differences = (uint)record ^ how;
        bool is_ours = (record ^ mine) >> group_shift == 0;
        if (!(record & 30) || (is_local & !is_ours)) {
            vacant = i;
            continue;
        }
        if ((record ^ mine) < 32) {
            records[i] |= mask;
            is_recorded = true;
            continue;
        }
        if (!(record & __check_WRITE))
            victim = i;
        if (!shared)
            continue;
        bool is_plain = is_ours && !is_copy && !__CHECK_IS_COPY(record), is_ordered;
        if (is_plain && (record < first_of_epoch || !((record ^ mine) & id_bits)))
            is_ordered = true;
        else if (is_plain ? !(item->acquired | item->sub_group_epoch[is_local]) : !is_ours && !group->has_acquired)
            is_ordered = false;
        else
            is_ordered = __check_is_ordered(item, how, record, is_local);
        if (is_ordered) {
            // Whatever races with the older access races with this one too.
            bool is_as_strong = !(how & __check_ATOMIC) || !(differences & (__check_ATOMIC | __check_GROUP));
            if (is_as_strong && (how & __check_WRITE || !(record & __check_WRITE))) {
                records[i] = record &= ~(ulong)mask;
                vacant = record & 30 ? vacant : i;
            }
            continue;
        }
        uint both = (uint)record & how, either = (uint)record | how;
        if (either & __check_WRITE) {
            if (both & __check_ATOMIC)
                shared = !is_ours && either & __check_GROUP ? shared : 0;
            else if (both & __check_WRITE && !(either & __check_ATOMIC))
                shared &= changed;
            if (shared)
                __check_race(item, object, word + __ir_ctz(shared) - 1, how, record);
        }
        if (!(differences & __CHECK_KIND) && ((uint)record & mask) == mask) {
            // But two from one other group are both ordered before that group's next barrier.
            if (peers++ && !is_ours && (record ^ records[peer]) >> group_shift == 0)
                vacant = i, peers = 0;
            peer = i;
        }
    }
    // Where there is no room, one is better kept than traded.
    if (!is_recorded && peers < (vacant < 4 ? 2 : 1))
        records[vacant < 4 ? vacant : victim] = mine | mask;

    history[1] = records[1], history[2] = records[2], history[3] = records[3];
    if (locks) {
        ((generic uint *)history)[1] = records[0] >> 32;
        __ir_atomic_store((global uint *)history, (uint)records[0]);
    } else {
        history[0] = records[0];
    }
#endif
}

// An access of up to 8 bytes. It makes a plain write too.
__attribute__((noinline)) void __check_visit(generic __check_Item *item, generic __check_Object *object,
        size_t address, uint length, uint how, ulong bits) {
    do {
        uint part = __ir_umin(length, 4 - ((uint)address & 3));
        __check_visit_word(item, object, address, part, how, bits & ~0u >> (32 - 8 * part));
        address += part, length -= part, bits >>= 8 * part;
    } while (length);
}
