// Quicksort: unpredictable branches, recursion, dependent loads.
#include "bench/workloads/workload.h"

enum { COUNT = 1 << 16 };
static uint32_t keys[COUNT];

KERNEL void sort(uint32_t *a, int low, int high) {
    while (low < high) {
        uint32_t pivot = a[(low + high) >> 1];
        int i = low, j = high;
        while (i <= j) {
            while (a[i] < pivot) i++;
            while (a[j] > pivot) j--;
            if (i <= j) {
                uint32_t held = a[i];
                a[i++] = a[j];
                a[j--] = held;
            }
        }
        sort(a, low, j);
        low = i;
    }
}

static uint32_t run(void) {
    uint32_t hash = 0;
    for (int round = 0; round < ROUNDS(120); round++) {
        for (int i = 0; i < COUNT; i++) keys[i] = next_random();
        sort(keys, 0, COUNT - 1);
        for (int i = 0; i < COUNT; i += 97) hash = fold(hash, keys[i]);
    }
    return hash;
}
