// Two groups of 16. `g` has 64 zeros, and `n` is 1.
kernel void test(global int *g, global int *alias, local int *tile, int which, int n) {
    local int shared[16];
    local uchar bytes[16];
    int i = get_global_id(0), l = get_local_id(0), group = get_group_id(0);
    global atomic_int *flag = (global atomic_int *)g + 63;
    switch (which) {
    CASE shared[l] = i; g[i] = shared[l ^ 1]; // data race: a .* of the local variable 'shared'
    CASE shared[l] = i; barrier(CLK_LOCAL_MEM_FENCE); g[i] = shared[l ^ 1];
    CASE tile[l] = i; barrier(CLK_GLOBAL_MEM_FENCE); g[i] = tile[l ^ 1]; // data race: a read at .* ('tile'), and a write
    CASE g[i] = i; barrier(CLK_LOCAL_MEM_FENCE); g[32 + i] = g[i ^ 1]; // data race: a read at .* ('g'), and a write
    CASE g[i] = i; barrier(n + 1); g[32 + i] = g[i ^ 1];
    CASE g[i] = i; barrier(CLK_GLOBAL_MEM_FENCE); g[32 + i] = g[i ^ 16]; // data race: .* of another group
    CASE tile[l] = g[group]; barrier(CLK_LOCAL_MEM_FENCE); if (l == 0) g[group] = 1; // data race: a write .* a read by work-item
    CASE g[i] = alias[i ^ 1] + 1; // data race
    CASE *(global int *)((size_t)g ^ (n - 1)) = i; // data race
    CASE g[0] = 7; shared[0] = n;
    CASE bytes[l] = l; ((global uchar *)g)[i] = bytes[l];
    CASE if (i == 3) ((global uchar *)g)[6] = 1; if (i == 20) g[9] = ((global ushort *)g)[3]; // data race: .* at offset 6
    CASE if (i == 3) ((global uchar *)g)[5] = 1; if (i == 20) g[9] = ((global ushort *)g)[3];
    CASE if (l < 2) *(global Pair *)g = (Pair){i, 0}; // data race
    CASE shared[l] = i; sub_group_barrier(CLK_LOCAL_MEM_FENCE); g[i] = shared[l ^ 1];
    CASE shared[l] = i; sub_group_barrier(CLK_LOCAL_MEM_FENCE); g[i] = shared[l ^ 8]; // data race
    CASE g[i] = work_group_reduce_add(i) + work_group_any(l);
    CASE atomic_inc(g); atomic_fetch_add_explicit(flag, 1, memory_order_relaxed, memory_scope_device);
    CASE atomic_inc(g); g[1 + i] = g[0]; // data race: .*an atomic write
    CASE atomic_fetch_add_explicit(flag, 1, memory_order_relaxed, memory_scope_work_group); // data race: .* of work-group scope
    CASE atomic_fetch_add_explicit(flag - group, 1, memory_order_relaxed, memory_scope_work_group);
    CASE LAST_SUMS(atomic_fetch_add_explicit(flag, 1, memory_order_acq_rel, memory_scope_device));
    CASE LAST_SUMS(atomic_fetch_add_explicit(flag, 1, memory_order_relaxed, memory_scope_device)); // data race
    CASE LAST_SUMS(atomic_fetch_add_explicit(flag, 1, memory_order_release, memory_scope_device)); // data race
    CASE LAST_SUMS(atomic_fetch_add_explicit(flag, 1, memory_order_acquire, memory_scope_device)); // data race
    CASE LAST_SUMS((mem_fence(CLK_GLOBAL_MEM_FENCE), atomic_inc(g + 63)));
    CASE LAST_SUMS(atomic_inc(g + 63)); // data race
    CASE g[i] = 1; barrier(CLK_GLOBAL_MEM_FENCE); if (l == 0 && atomic_fetch_add(flag, 1) == 1) g[40] = g[5] + g[21];
    CASE for (bool done = 0; !done;) if ((done = !atomic_exchange(flag, 1))) g[0]++, atomic_store(flag, 0);
    CASE { event_t e = COPY(tile, g, 16, 0); wait_group_events(1, &e); g[32 + i] = tile[l ^ 1]; }
    CASE { event_t e = COPY(tile, g, 16, 0); g[32 + i] = tile[l]; wait_group_events(1, &e); } // data race: .* has not been awaited
    CASE { event_t a = COPY(tile, g, 8, 0), b = COPY(shared, g, 8, 0); wait_group_events(1, &a); g[32 + i] = tile[0]; wait_group_events(1, &b); }
    CASE { event_t a = COPY(tile, g, 8, 0), b = COPY(shared, g, 8, 0); wait_group_events(1, &a); g[32 + i] = shared[0]; wait_group_events(1, &b); } // has not been awaited
    CASE { event_t e = COPY(tile, g + (l == 3), 4, 0); wait_group_events(1, &e); } // divergent asynchronous copy
    CASE COPY(tile, g, 4, 0); // the group ends without waiting
    }
}
