typedef struct { char tag; double value; short3 v; } padded;
typedef struct __attribute__((packed)) { char tag; int value; long pair[2]; } tight;
#pragma pack(push, 2)
struct by_two { char tag; long value; };
#pragma pack(pop)
struct natural { char tag; long value; };
struct spaced { char tag; int value __attribute__((aligned(32))); };
typedef union { struct { float x, y; }; struct { float real, imaginary; }; uint bits[2]; } number;
typedef struct node { constant struct node *next; int value; } node;
typedef struct { int cells[2][2]; char name[4]; } grid;

constant node TAIL = {0, 2}, HEAD = {&TAIL, 1};
constant char *constant WORDS[] = {"one", "tw" "o"};
constant int SPARSE[] = {[4] = 9, 10, [1] = 3};
constant int *constant INSIDE = &SPARSE[4] + 1;
constant grid GRIDS[] = {1, 2, 3, 4, "abc", {.name = "wxyz", .cells[1] = {7}}};

padded doubled(padded p) { p.value *= 2; return p; }
int overwrite(padded copy, padded *original) { original->tag = 0; return copy.tag; }
int sum(const int values[], int count) { return count ? values[0] + values[count - 1] : 0; }

kernel void test(global uint *results) {
    CHECK(sizeof(padded) == 24 && sizeof(tight) == 21 && sizeof(struct by_two) == 10 && sizeof(struct natural) == 16);
    CHECK(sizeof(struct spaced) == 64 && sizeof(number) == 8 && sizeof(SPARSE) == 24 && sizeof(GRIDS) == 40);
    CHECK(K(&HEAD)->next->value == 2 && WORDS[K(1)][2] == 'o' && *K(INSIDE) == 10 && SPARSE[K(2)] == 0);
    CHECK(GRIDS[K(0)].cells[1][0] == 3 && GRIDS[K(1)].cells[1][0] == 7 && GRIDS[K(1)].name[3] == 'z');

    tight packed[2] = {{1, 2, {3, 4}}, {5, K(6), {7, 8}}};
    packed[K(1)].pair[K(1)] += 1L << 40;
    CHECK(packed[K(1)].value == 6 && packed[1].pair[1] == (1L << 40) + 8 && ((uchar *)packed)[22] == 6);
    number n = {.imaginary = K(1.0f)};
    CHECK(n.y == 1 && n.x == 0 && n.bits[1] == 0x3F800000);
    struct spaced aligned;
    CHECK((size_t)K(&aligned) % 32 == 0);

    padded a = {1, K(1.5)}, b = doubled(a), c;
    CHECK(a.value == 1.5 && b.value == 3 && b.v.z == 0 && doubled(doubled(a)).value == 6);
    CHECK((c = K(0) ? a : b).value == 3 && c.tag == 1 && overwrite(c, &c) == 1 && c.tag == 0);
    a = (padded){.value = a.tag, .tag = a.value * 2};
    CHECK(a.tag == 3 && a.value == 1 && sum((int[]){K(1), 2, 3}, 3) == 4);

    char text[8] = "hi", exact[] = {"abc"};
    CHECK(text[K(1)] == 'i' && text[K(7)] == 0 && sizeof(exact) == 4 && exact[K(2)] == 'c');
    const int length = 40;
    for (int round = 0; round < K(2); round++) {
        int zeros[length] = {1}, table[] = {2, 3, 5, 7};
        CHECK(zeros[K(39)] == 0 && zeros[K(0)] == 1 && table[K(3)] == 7);
        zeros[K(39)] = zeros[K(0)] = 5;
    }
    local int shared[2];
    constant int factor = 3;
    shared[K(1)] = factor;
    CHECK(shared[1] == 3);
}
