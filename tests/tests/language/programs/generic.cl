int counter = 5, zeroed[3];
global int *global pointer = &zeroed[1];
static const float4 FIXED = (float4)(1, 2, 3, 4);
atomic_int tickets = ATOMIC_VAR_INIT(3);
extern int later;

int space(void *p) { return (to_global(p) ? 1 : 0) + (to_local(p) ? 2 : 0) + (to_private(p) ? 4 : 0); }
void put(int *p, int value) { *p = value; }
int next(void) { static int calls = 10; return ++calls; }

kernel void test(global uint *results) {
    local int shared;
    int own, *places[] = {&counter, &shared, &own};
    for (int i = 0; i < K(3); i++) put(places[i], 20 + i);
    CHECK(counter == 20 && shared == 21 && own == 22 && *(local int *)places[K(1)] == 21);
    CHECK(space(places[K(0)]) == 1 && space(places[K(1)]) == 2 && space(places[K(2)]) == 4 && space(results) == 1);
    *pointer = 8;
    CHECK(zeroed[1] == 8 && zeroed[K(2)] == 0 && FIXED.bgra.r == 3 && later == 6 && (K(0) ? &own : places[0]) == &counter);
    CHECK(next() == 11 && next() == 12 && atomic_fetch_add(&tickets, 2) == 3 && atomic_load(&tickets) == 5);
    CHECK(__OPENCL_C_VERSION__ == 300 && __opencl_c_generic_address_space);
}

int later = 6;
