// Each kernel fails on a chip whose loads pass its stores, unless the compiler has seen to it.

// A chain through memory, by way of two names for one buffer.
kernel void own_stores(global uint *to, global const uint *from, uint length)
{
    uint start = get_global_id(0) * length;
    for (uint i = start + 1; i < start + length; i++)
        to[i] = from[i - 1] * 3 + 1;
}

__attribute__((noinline)) void put(global ulong *place, ulong value) { *place = value; }
__attribute__((noinline)) uint get(global uint *place) { return *place; }

typedef struct { uint words[40]; } Record;

// Stores and loads of other widths, in other functions, and as whole structs.
kernel void mixed(global Record *records, global uint *sums)
{
    global Record *a = records + 2 * get_global_id(0), *b = a + 1;
    put((global ulong *)a->words, upsample(7u, 5u));
    uint sum = get(a->words + 1);
    ((global uchar *)a->words)[4 * 39 + sum % 2] = 1;
    *b = *a;
    sums[get_global_id(0)] = sum + b->words[sum - 7] + b->words[32 + sum];
}

kernel void across_a_barrier(global uint *data)
{
    uint id = get_global_id(0);
    for (uint round = 0; round < 4; round++) {
        uint next = data[id ^ 1 << round % 3] + 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        data[id] = next;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

// A lock in global memory guards a plain counter; the other words take atomics of their own.
kernel void lock_and_count(volatile global uint *words, volatile global long *wide)
{
    for (bool done = false; !done;) {
        if (atomic_cmpxchg(words, 0, 1) == 0) {
            words[1] += 1;
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            atomic_xchg(words, 0);
            done = true;
        }
    }
    atomic_add(words + 2, get_global_id(0));
    atomic_max(words + 3, get_global_id(0));
    atom_add(wide, 0xffffffffL);
    atom_min(wide + 1, -(long)get_global_id(0));
}

// Plain stores, DMA in both directions with and without strides, then plain loads.
kernel void copies(global ushort *data, global uint *sums)
{
    local ushort tile[96];
    global ushort *mine = data + 200 * get_group_id(0) + 1;
    for (uint i = get_local_id(0); i < 96; i += get_local_size(0))
        mine[i] = i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    event_t event = async_work_group_strided_copy(tile, mine, 32, 3, 0);
    event = async_work_group_copy(tile + 32, mine + 3, 64, event);
    wait_group_events(1, &event);
    event = async_work_group_strided_copy(mine, tile, 96, 2, 0);
    wait_group_events(1, &event);
    sums[get_global_id(0)] = mine[190 - 2 * get_local_id(0)] + mine[2 * get_local_id(0)];
}
