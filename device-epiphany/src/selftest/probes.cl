// Each kernel tries one thing that epicl relies on and that the chip's documents leave open.
// Most count what they find wrong in their work-group's word of `data`.

#include <e_lib.h>

#define ROUNDS 64
#define TABLE_WORDS 2048
#define FAR_WORDS (1 << 18)

kernel void empty(global uint *data) {}

kernel void core_ids(global uint *data) { data[get_group_id(0)] = e_get_coreid(); }

// From a, b and c: a * b + c fused, a + c, a * b, c as an integer, and the bits of a as a float.
kernel void arithmetic(global uint *data)
{
    global float *row = (global float *)data + 8 * get_group_id(0);
    float a = row[0], b = row[1], c = row[2];
    row[3] = fma(a, b, c);
    row[4] = a + c;
    row[5] = a * b;
    row[6] = as_float((int)c);
    row[7] = (float)as_int(a);
}

// The fence's own word is in the first megabyte of DRAM, and each of these is in another, which is another mesh node.
kernel void fence(global uint *data)
{
    volatile global uint *far = data + 64 + get_group_id(0);
    uint wrong = 0;
    for (uint round = 1; round <= ROUNDS; round++) {
        far[round % 8 * FAR_WORDS] = round;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        wrong += far[round % 8 * FAR_WORDS] != round;
    }
    data[get_group_id(0)] = wrong;
}

// Too large for SRAM.
kernel void private_in_dram(global uint *data)
{
    volatile uint large[8192];
    uint wrong = 0;
    for (uint round = 1; round <= ROUNDS; round++) {
        large[round * 127] = round;
        wrong += large[round * 127] != round;
        large[round * 127] = 0;
    }
    data[get_group_id(0)] = wrong;
}

// The last word of a copy is looked at first, since it arrives last.
kernel void dma(global uint *data)
{
    local uint tile[1024];
    global uint *mine = data + 64 + 1024 * get_group_id(0);
    uint wrong = 0;
    for (uint round = 1; round <= 8; round++) {
        for (uint i = 0; i < 1024; i++)
            tile[i] = round + i;
        event_t out = async_work_group_copy(mine, tile, 1024, 0);
        wait_group_events(1, &out);
        wrong += mine[1023] != round + 1023;
        for (uint i = 0; i < 1024; i++)
            tile[i] = 0;
        event_t in = async_work_group_copy(tile, mine, 1024, 0);
        wait_group_events(1, &in);
        for (uint i = 1024; i--;)
            wrong += tile[i] != round + i;
    }
    data[get_group_id(0)] = wrong;
}

kernel void atomics(global uint *data)
{
    for (uint round = 0; round < ROUNDS; round++)
        atomic_inc(data);
}

kernel void misaligned(global uint *data) { data[0] = *(global uint *)((global char *)data + 2 + data[1]); }

kernel void dma_cycles(global uint *data)
{
    local ulong tile[1024];
    e_ctimer_set(E_CTIMER_0, E_CTIMER_MAX);
    uint start = e_ctimer_start(E_CTIMER_0, E_CTIMER_CLK);
    e_dma_copy(tile, data, sizeof tile);
    data[0] = start - e_ctimer_stop(E_CTIMER_0);
}

kernel void hash_table(global uint *data)
{
    uint hash = get_global_id(0);
    for (int i = 0; i < TABLE_WORDS; i++)
        hash = rotate(hash, 1u) ^ data[i];
    data[TABLE_WORDS + get_global_id(0)] = hash;
}

// It calls the eSDK, so each work-item has a core, and `shared` is in the first.
kernel void far_local(global uint *data)
{
    local uint shared[16];
    uint me = get_local_id(0), next = (me + 5) % 16, wrong = e_get_coreid() == 0;
    for (uint round = 1; round <= ROUNDS; round++) {
        shared[me] = round * 16 + me;
        barrier(CLK_LOCAL_MEM_FENCE);
        wrong += shared[next] != round * 16 + next;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    data[me] = wrong;
}

// It lasts until the dispatcher has looked for the host's heartbeat.
kernel void long_sum(volatile global uint *data)
{
    uint sum = 0;
    for (uint left = data[0]; left; left--)
        sum += data[1];
    data[0] = sum;
}

kernel void stream(global uint *data) { data[get_global_id(0)] ^= 1; }

kernel void scattered(volatile global uint *data) { data[get_global_id(0) * 127]; }
