// Recursion that an optimiser removes.
int square(int value, const int bits) { return bits > 15 ? square(value % 101, 7) + 1.0f : value * value; }
int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) - -fibonacci(n - 2) * 1.0f; }
int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }
long factorial(int n) { return n ? n * factorial(n - 1) : 1; }

bool is_odd(uint n);
bool is_even(uint n) { return n == 0 || is_odd(n - 1); }
bool is_odd(uint n) { return n != 0 && is_even(n - 1); }

void count_down(int *total, int n) {
    if (n == 0)
        return;
    *total += n;
    count_down(total, n - 1);
}

kernel void test(global uint *results) {
    CHECK(square(K(5), K(3)) == 25 && square(K(104), K(20)) == 10);
    CHECK(fibonacci(6) == 8 && is_even(10) && is_odd(7));
    CHECK(gcd(K(12), K(18)) == 6 && factorial(K(15)) == 1307674368000);
    int total = 0;
    count_down(&total, K(100));
    CHECK(total == 5050);
}
