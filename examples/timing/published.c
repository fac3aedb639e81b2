// Loops for which cycle counts of the vendor's simulator are published, beside what the cycle counter gives here.
// The counts are from the project sriharshapy/hexkernels (Apache-2.0), whose programs are not; these follow its
// descriptions. Build it for V68 with HVX, and run it with --timing.
#include <hexagon_protos.h>
#include <hexagon_types.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define KERNEL static __attribute__((noinline)) void
#define ONE_AT_A_TIME _Pragma("clang loop vectorize(disable) unroll(disable)")

enum { VLEN = sizeof(HVX_Vector), MEGABYTE = 1 << 20 };

typedef void Kernel(void *restrict out, const void *restrict a, const void *restrict b, int count);

KERNEL add_bytes(void *restrict out, const void *restrict a, const void *restrict b, int count) {
    ONE_AT_A_TIME for (int i = 0; i < count; i++)((uint8_t *)out)[i] =
        ((const uint8_t *)a)[i] + ((const uint8_t *)b)[i];
}

KERNEL rectify_bytes(void *restrict out, const void *restrict a, const void *restrict b, int count) {
    (void)b;
    const int8_t *in = a;
    ONE_AT_A_TIME for (int i = 0; i < count; i++)((int8_t *)out)[i] = (int8_t)(in[i] > 0 ? in[i] : 0);
}

KERNEL multiply_floats(void *restrict out, const void *restrict a, const void *restrict b, int count) {
    ONE_AT_A_TIME for (int i = 0; i < count / 4; i++)((float *)out)[i] = ((const float *)a)[i] * ((const float *)b)[i];
}

KERNEL clamp_floats(void *restrict out, const void *restrict a, const void *restrict b, int count) {
    (void)b;
    ONE_AT_A_TIME for (int i = 0; i < count / 4; i++) {
        float value = ((const float *)a)[i];
        if (value < 0) value = 0;
        if (value > 6) value = 6;
        ((float *)out)[i] = value;
    }
}

KERNEL add_vectors(void *restrict out, const void *restrict a, const void *restrict b, int count) {
    HVX_Vector *to = out;
    const HVX_Vector *left = a, *right = b;
    ONE_AT_A_TIME for (int i = 0; i < count / VLEN; i++) to[i] = Q6_Vb_vadd_VbVb(left[i], right[i]);
    ONE_AT_A_TIME for (int i = count & -VLEN; i < count; i++)((uint8_t *)out)[i] =
        ((const uint8_t *)a)[i] + ((const uint8_t *)b)[i];
}

KERNEL add_prefetched(void *restrict out, const void *restrict a, const void *restrict b, int count) {
    enum { CHUNK = 16, AHEAD = 128, ROWS_OF_VECTORS = VLEN << 16 | VLEN << 8 };
    HVX_Vector *to = out;
    const HVX_Vector *left = a, *right = b;
    for (int start = 0; start < count / VLEN; start += CHUNK) {
        if (start + AHEAD < count / VLEN) {
            Q6_l2fetch_AR((void *)&left[start + AHEAD], ROWS_OF_VECTORS | CHUNK);
            Q6_l2fetch_AR((void *)&right[start + AHEAD], ROWS_OF_VECTORS | CHUNK);
        }
#pragma clang loop unroll_count(4)
        for (int i = start; i < start + CHUNK; i++) to[i] = Q6_Vb_vadd_VbVb(left[i], right[i]);
    }
}

KERNEL find_largest(void *restrict out, const void *restrict a, const void *restrict b, int count) {
    (void)b;
    HVX_Vector largest = Q6_V_vzero();
    ONE_AT_A_TIME for (int i = 0; i < count / VLEN; i++) largest =
        Q6_Vub_vmax_VubVub(largest, ((const HVX_Vector *)a)[i]);
    *(HVX_Vector *)out = largest;
}

static const struct {
    const char *name;
    Kernel *kernel;
    int arrays, bytes, published;
} rows[] = {
    {"scalar add, 1,037 bytes", add_bytes, 3, 1037, 7437},
    {"scalar max, 1,000 bytes", rectify_bytes, 2, 1000, 4209},
    {"scalar multiply, 1,000 floats", multiply_floats, 3, 4000, 8177},
    {"scalar clamp, 1,000 floats", clamp_floats, 2, 4000, 12727},
    {"vector add, 1,037 bytes", add_vectors, 3, 1037, 362},
    {"vector add, 600,064 bytes", add_vectors, 3, 600064, 176228},
    {"the same with l2fetch", add_prefetched, 3, 600064, 136566},
    {"largest of 1,100,000 bytes", find_largest, 1, 1100000, 61154},
    {"read 3 MB", find_largest, 1, 3 * MEGABYTE, 160621},
    {"read 4 MB", find_largest, 1, 4 * MEGABYTE, 213865},
    {"read 8 MB", find_largest, 1, 8 * MEGABYTE, 426859},
};

// The arrays have been written just before: the inputs, and then the output.
static uint8_t *written_array(int bytes) {
    volatile uint32_t *words = aligned_alloc(VLEN, (size_t)(bytes + VLEN) & -VLEN);
    for (int i = 0; i <= bytes / 4; i++) words[i] = 0x3f800000U + 0x1234567U * i % 0x2000000;
    return (uint8_t *)words;
}

// clang 22 takes two calls of __builtin_readcyclecounter for one.
static uint64_t read_cycles(void) {
    uint64_t cycles;
    __asm__ volatile("%0 = c15:14" : "=r"(cycles) : : "memory");
    return cycles;
}

int main(void) {
    printf("%-30s %9s %9s %6s\n", "", "published", "model", "error");
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        int bytes = rows[i].bytes;
        uint8_t *a = written_array(bytes), *b = rows[i].arrays == 3 ? written_array(bytes) : NULL;
        uint8_t *out = written_array(rows[i].arrays > 1 ? bytes : VLEN);
        uint64_t start = read_cycles();
        rows[i].kernel(out, a, b, bytes);
        int cycles = (int)(read_cycles() - start);
        printf("%-30s %9d %9d %+5.0f%%\n", rows[i].name, rows[i].published, cycles,
               100.0 * (cycles - rows[i].published) / rows[i].published);
    }
    return 0;
}
