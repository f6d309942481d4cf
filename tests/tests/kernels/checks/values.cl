// Two groups of 16. `g` has 64 zeros, `n` is 1, and only the first 8 ints of `fresh` were written.
kernel void test(global int *g, global int *fresh, local int *tile, int which, int n) {
    int i = get_global_id(0), l = get_local_id(0);
    switch (which) {
    CASE { int x; if (n > 1) x = 1; g[i] = x; } // an uninitialised value is written
    CASE { int x; if (n > 0) x = 1; g[i] = x; }
    CASE { int x; if (n > 1) x = 1; if (x) g[i] = 1; } // a condition depends on an uninitialised value
    CASE { int x; if (n > 1) x = 1; g[i] = g[32 + (x & 1)]; } // an address depends on an uninitialised value
    CASE { int a[4]; a[n] = 1; g[i] = a[n + 1]; } // an uninitialised value is written
    CASE { int a[4]; a[n] = 1; g[i] = a[1]; }
    CASE { int x; set_if(&x, n > 1); g[i] = x; } // an uninitialised value is written
    CASE { int x, *p[2] = {&x, &x}; *p[n] = 1; g[i] = x; }
    CASE { int a[2], b[2]; (n ? a : b)[0] = 1; g[i] = a[0]; }
    CASE { int a[2], b[2]; (n ? a : b)[0] = 1; g[i] = b[0]; } // an uninitialised value is written
    CASE { uint w; if (n > 1) w = 0; w = w & ~0xFF00 | l << 8; g[i] = (uchar)(w >> 8); }
    CASE { float4 v; v.xy = n; g[i] = fmax(sin(v), 0).y; }
    CASE { float4 v; v.xy = n; g[i] = as_int(sin(v).z); } // an uninitialised value is written
    CASE { Pair p; p.a = n; ((global Pair *)g)[i] = p; }
    CASE if (l) tile[l] = 1; barrier(CLK_LOCAL_MEM_FENCE); g[i] = tile[l ^ 1]; // from offset 0 of argument 2 ('tile')
    CASE tile[l] = fresh[l]; g[i] = select(0, tile[l], l < 8) + (l < 8) * tile[l];
    CASE tile[l] = fresh[l]; g[i] = tile[l]; // an uninitialised value is written
    CASE g[i] = fresh[8]; // from offset 32 of argument 1 ('fresh')
    CASE fresh[i] = 1; g[i] = fresh[i];
    CASE atomic_inc(tile); // an atomic function reads uninitialised memory
    }
}
