// Calls, recursion, loops and variables of many types. The tests find its lines by their marks.
#ifdef STANDALONE
#include "examples/standalone/runtime.h"
#else
#include "tests/guests/guest.h"
#endif

struct Shape {
    short sides;
    unsigned filled : 1;
    int depth : 5;
    union {
        float scale;
        unsigned bits;
    };
    const char *name;
    struct Shape *next;
} square = {4, 1, -3, {1.5F}, "square", 0}, triangle = {3, 0, 2, {0.25F}, "tri\n", &square};

short samples[2][4] = {{1, -2, 3, -4}, {500, 600, 700, 800}};
unsigned char pixels[2][3] = {{0, 10, 20}, {30, 40, 255}};
int total;

static int factorial(int n) {
    if (n < 2) return 1;          // first
    int below = factorial(n - 1); // recursion
    return n * below;             // product
}

static void add(int amount) {
    total += amount; // addition
}

int main(void) {
    int result = factorial(4);                                            // start
    for (int i = 1; i <= 5; i++)                                          // loop
        add(i * samples[0][2]);                                           // body
    samples[1][1] = (short)result;                                        // after
    return total + result + square.sides - triangle.sides + pixels[0][0]; // end
}
