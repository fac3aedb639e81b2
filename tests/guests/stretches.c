// Vector loops that run until they are hot, and then break what their compiled code has guessed. Each checks itself
// against plain C. The argument names one.
#include "tests/guests/guest.h"

enum { TURNS = 8, ROUNDS = 8000, HOT = 6000, BYTES = 4096, PAGE = 4096 };
typedef HVX_Vector Unaligned __attribute__((aligned(1)));

#define APART __attribute__((noinline)) static
#define SCALAR_FOR _Pragma("clang loop vectorize(disable) unroll(disable)") for

static uint8_t actual[BYTES] __attribute__((aligned(128))), expected[BYTES];

static void fill(uint8_t *bytes) {
    SCALAR_FOR(unsigned i = 0; i < BYTES; i++) bytes[i] = expected[i] = (uint8_t)(i * i / 7 + i / 64);
}
static void compare(const uint8_t *bytes) { SCALAR_FOR(unsigned i = 0; i < BYTES; i++) CHECK(bytes[i] == expected[i]); }

// One step of the loops below, on the model.
static void add_one(unsigned to, unsigned from) {
    uint8_t moved[VLEN];
    SCALAR_FOR(unsigned i = 0; i < VLEN; i++) moved[i] = expected[from + i] + 1;
    SCALAR_FOR(unsigned i = 0; i < VLEN; i++) expected[to + i] = moved[i];
}

#define TWO_STEPS(access)                                                        \
    "v0 = " access "(%1++#1); v0.b = vadd(v0.b,v2.b); " access "(%0++#1) = v0\n" \
    "v1 = " access "(%1++#1); v1.b = vadd(v1.b,v2.b); " access "(%0++#1) = v1\n"
#define STEPS(access, to, from)                                                                 \
    __asm__ volatile("v2 = vsplat(%2)\n loop0(1f,%3)\n 1:" TWO_STEPS(access) "{ nop }:endloop0" \
                     : "+r"(to), "+r"(from)                                                     \
                     : "r"(0x01010101), "r"(TURNS / 2)                                          \
                     : "v0", "v1", "v2", "lc0", "sa0", "memory")

APART void aligned_steps(uint8_t *to, const uint8_t *from) { STEPS("vmem", to, from); }
APART void unaligned_steps(uint8_t *to, const uint8_t *from) { STEPS("vmemu", to, from); }

// `mirror` has the same bytes as `bytes`.
static void overlap(uint8_t *bytes, uint8_t *mirror, unsigned unit) {
    fill(bytes);
    for (unsigned round = 0; round < ROUNDS; round++) {
        unsigned from = 3 * VLEN, to = round < HOT ? BYTES / 2 : VLEN + round % (4 * VLEN / unit) * unit;
        (unit == VLEN ? aligned_steps : unaligned_steps)(mirror + to, bytes + from);
        for (unsigned turn = 0; turn < TURNS; turn++) add_one(to + turn * VLEN, from + turn * VLEN);
        if (round % 64 == 0) compare(bytes);
    }
    compare(bytes);
}

static void mirrors(void) {
    enum { MEMFD_CREATE = 279, FTRUNCATE = 46, MMAP = 222, READ_WRITE = 3, SHARED = 1 };
    for (unsigned round = 0; round < ROUNDS; round++) aligned_steps(actual + BYTES / 2, actual);
    long file = system_call(MEMFD_CREATE, "ring", 0);
    system_call(FTRUNCATE, file, 0, PAGE, 0);
    overlap((uint8_t *)system_call(MMAP, 0, PAGE, READ_WRITE, SHARED, file, 0),
            (uint8_t *)system_call(MMAP, 0, PAGE, READ_WRITE, SHARED, file, 0), VLEN);
}

APART uint32_t store_then_load(uint32_t value, const uint8_t *from) {
    __asm__ volatile("v0 = vsplat(%0); vmem(%1+#0) = v0; %0 = memw(%2+#0)"
                     : "+r"(value)
                     : "r"(actual), "r"(from)
                     : "v0", "memory");
    return value;
}

static void scalar_load(void) {
    for (unsigned round = 0; round < ROUNDS; round++)
        CHECK(store_then_load(round, actual + (round < HOT ? VLEN : VLEN - 4)) == (round < HOT ? 0 : round));
}

APART void align_by(unsigned offset) {
    VEC(actual + 2 * VLEN) = Q6_V_valign_VVR(VEC(actual + VLEN), VEC(actual), offset);
}

static void scalar_control(void) {
    fill(actual);
    for (unsigned round = 0; round < ROUNDS; round++) {
        unsigned offset = round < HOT ? 5 + round * VLEN : round;
        align_by(offset);
        SCALAR_FOR(unsigned i = 0; i < VLEN; i++) CHECK(actual[2 * VLEN + i] == expected[offset % VLEN + i]);
    }
}

APART void permute_by(const uint8_t *control) { VEC(actual + VLEN) = Q6_V_vdelta_VV(VEC(actual), VEC(control)); }

// The same control in every byte exchanges places by those bits. Bit 0 of one byte alone changes only that byte.
static void vector_control(void) {
    uint8_t *control = actual + 2 * VLEN;
    fill(actual);
    for (unsigned round = 0; round < ROUNDS; round++) {
        unsigned odd_one = round < HOT ? VLEN : VLEN - 1 - round % VLEN;
        SCALAR_FOR(unsigned i = 0; i < VLEN; i++) control[i] = 0x26 | (i == odd_one);
        permute_by(control);
        SCALAR_FOR(unsigned i = 0; i < VLEN; i++) CHECK(actual[VLEN + i] == expected[i ^ control[i]]);
    }
}

int main(int count, char **words) {
    switch (*words[count - 1]) {
    case 'a': overlap(actual, actual, VLEN); break;
    case 'u': overlap(actual, actual, 1); break;
    case 'm': mirrors(); break;
    case 'l': scalar_load(); break;
    case 's': scalar_control(); break;
    case 'v': vector_control(); break;
    default: return 1;
    }
    return 0;
}
