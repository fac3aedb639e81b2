// Calls within calls, some inlined, whose variables never change. tests/test_debugger_frames.py knows their values.
#include "examples/freestanding.h"

#define KEEP __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

struct point {
    int x, y;
};

volatile int sink, seed = 3;

KEEP void leaf(int given) {
    sink = given; // leaf
}

INLINE int inner(int side) {
    int area = side * side;
    leaf(area); // inner
    return area + side + sink;
}

INLINE int middle(int base) {
    return inner(base + 1) * base; // middle
}

KEEP int outer(struct point at, long long wide, int gone, float ratio, int depth) {
    struct {
        int a;
        short b;
        char c;
    } parts = {at.x, -5, (char)seed}; // start
    int sum = at.x + at.y;
    leaf(gone);                                                                                 // before
    if (depth) sink += outer((struct point){at.y, at.x}, wide + 1, gone + 1, ratio, depth - 1); // recursion
    sink = middle(at.y);                                                                        // inlining
    leaf(parts.c);                                                                              // after
    leaf(__builtin_bit_cast(int, ratio));
    return parts.a + (int)(wide >> 4) + depth + sum;
}

int main(void) {
    const double constant = 2.5;
    outer((struct point){seed, 7}, 5000000000LL + seed, seed + 8, (float)constant, seed - 2); // main
    return sink - 0x40200000;
}
