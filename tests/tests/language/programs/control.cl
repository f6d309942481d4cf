int classify(long x) {
    int result = 0;
    switch (x) {
        int skipped;
    case -1: result += 1;
    case 1L << 40: result += 10; break;
    default: skipped = 100; result += skipped;
    case 'a': result += 1000;
    }
    return result;
}

int duff(int count) {
    int done = 0, rounds = (count + 3) / 4;
    switch (count % 4) {
    case 0: do { done++;
    case 3:      done++;
    case 2:      done++;
    case 1:      done++;
            } while (--rounds > 0);
    }
    return done;
}

int into_the_middle(int start) {
    int steps = 0;
    if (start) goto middle;
    while (steps < 10) {
        steps += 3;
    middle:
        steps += 1;
    }
    if (0) { dead: return -steps; }
    if (start == 2) goto dead;
    return steps;
}

int past_a_declaration(int skip) {
    if (skip) goto after;
    int value = 5;
after:
    return skip ? 0 : value;
}

void never_defined(void);

kernel void test(global uint *results) {
    CHECK(classify(K(-1)) == 11 && classify(K(1L << 40)) == 10 && classify(K(0)) == 1100 && classify(K('a')) == 1000);
    CHECK(duff(K(7)) == 7 && duff(K(8)) == 8 && duff(K(1)) == 1);
    CHECK(into_the_middle(K(0)) == 12 && into_the_middle(K(1)) == 13 && into_the_middle(K(2)) == -13);
    CHECK(past_a_declaration(K(0)) == 5 && past_a_declaration(K(1)) == 0);

    int total = 0;
    for (int i = 0; i < K(10); i++) {
        switch (i & 3) {
        case 0: continue;
        case 1: break;
        default: if (i > 6) goto out;
        }
        total += i;
    }
out:
    CHECK(total == 17);
    #pragma unroll 4
    for (int total = 0;; total++) if (total == K(3)) break;
    do { if (--total > 12) continue; } while (total > K(14));
    CHECK(total == 14);
    if (K(1)) if (K(0)) total = 0; else total = 1;
    CHECK(total == 1);
    if (sizeof(int) == 3) never_defined();
    typedef int T;
    { T T = K(2); total = T * total; }
    CHECK(total == 2);
}
