// The HVX instructions that reach many addresses or registers, against the same work done in scalar C.
#include "tests/guests/guest.h"

enum { REGISTERS = 32, MEMORY = 1024, BASE = 256, REGION = 512 };

typedef union Vector {
    uint8_t b[VLEN];
    uint16_t h[VLEN / 2];
    uint32_t w[VLEN / 4];
} __attribute__((aligned(VLEN))) Vector;

static Vector offsets[2], data, mask, gathered, registers[REGISTERS];
static uint8_t memory[MEMORY] __attribute__((aligned(VLEN))), expected[sizeof registers];
static uint32_t seed = 1;

static uint32_t next(void) { return (seed = seed * 1664525 + 1013904223) >> 8; }

static void fill(void *to, unsigned size) {
    for (unsigned i = 0; i < size; i++) ((uint8_t *)to)[i] = (uint8_t)next();
}

static void expect_now(const void *bytes, unsigned size) {
    for (unsigned i = 0; i < size; i++) expected[i] = ((const uint8_t *)bytes)[i];
}

static int is_expected(const void *bytes, unsigned size) {
    unsigned i = 0;
    while (i < size && expected[i] == ((const uint8_t *)bytes)[i]) i++;
    return i == size;
}

// v5:4 has the offsets, v2 the data and q1 the mask. The base and the length are given unaligned.
#define RUN(packet)                                                                                                    \
    __asm__ volatile("m0 = %1; v4 = vmem(%2+#0); v5 = vmem(%2+#1); v2 = vmem(%3+#0); v1 = vmem(%4+#0)\n"               \
                     "q1 = vand(v1,%5); {" packet "}"                                                                  \
                     :                                                                                                 \
                     : "r"(memory + BASE + 1), "r"(REGION - 2), "r"(offsets), "r"(&data), "r"(&mask), "r"(0x01010101), \
                       "r"(&gathered)                                                                                  \
                     : "memory", "m0", "v1", "v2", "v4", "v5", "q1")

typedef enum Shape { WORDS, HALVES, HALVES_AT_WORDS } Shape;
typedef enum Action { GATHER, SCATTER, ADD } Action;

// Makes up operands, a quarter of whose offsets lie beyond the region, and works out the result.
static void prepare(Shape shape, Action action, int masked) {
    unsigned size = shape == WORDS ? 4 : 2;
    fill(memory, MEMORY), fill(&data, VLEN), fill(&mask, VLEN), fill(&gathered, VLEN);
    expect_now(action == GATHER ? gathered.b : memory, action == GATHER ? VLEN : MEMORY);
    for (unsigned element = 0; element < VLEN / size; element++) {
        uint32_t offset = next() % (REGION * 4 / 3), carry = 0;
        if (shape == HALVES) offsets[0].h[element] = (uint16_t)offset;
        if (shape == WORDS) offsets[0].w[element] = offset;
        if (shape == HALVES_AT_WORDS) offsets[element % 2].w[element / 2] = offset;
        if (action == ADD) offset -= offset % size;
        for (unsigned i = element * size; i < (element + 1) * size; i++, offset++) {
            if (offset >= REGION || (masked && !(mask.b[i] & 1))) continue;
            if (action == GATHER) expected[i] = memory[BASE + offset];
            if (action == SCATTER) expected[BASE + offset] = data.b[i];
            if (action == ADD) carry = (carry >> 8) + expected[BASE + offset] + data.b[i];
            if (action == ADD) expected[BASE + offset] = (uint8_t)carry;
        }
    }
}

#define CHECK_GATHER(shape, masked, text) \
    prepare(shape, GATHER, masked);       \
    RUN(text "; vmem(%6+#0) = vtmp.new"); \
    CHECK(is_expected(&gathered, VLEN) && text)

#define CHECK_SCATTER(shape, action, masked, text) \
    prepare(shape, action, masked);                \
    RUN(text);                                     \
    CHECK(is_expected(memory, MEMORY) && text)

#define CHECK_SHAPE(shape, lane, operand)                                                  \
    CHECK_GATHER(shape, 0, "vtmp." lane " = vgather(%0,m0," operand ")." lane);            \
    CHECK_GATHER(shape, 1, "if (q1) vtmp." lane " = vgather(%0,m0," operand ")." lane);    \
    CHECK_SCATTER(shape, SCATTER, 0, "vscatter(%0,m0," operand ")." lane " = v2");         \
    CHECK_SCATTER(shape, SCATTER, 1, "if (q1) vscatter(%0,m0," operand ")." lane " = v2"); \
    CHECK_SCATTER(shape, ADD, 0, "vscatter(%0,m0," operand ")." lane " += v2")

#define EACH_REGISTER(line) \
    ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n" line "\n.endr\n"

// The compiler keeps nothing in vector registers here, so they are not listed as changed.
#define CHECK_HISTOGRAM(text, step, count)                                                           \
    fill(registers, sizeof registers), fill(&data, VLEN), fill(&mask, VLEN);                         \
    expect_now(registers, sizeof registers);                                                         \
    __asm__ volatile("v0 = vmem(%2+#0); q1 = vand(v0,%3); r5 = %0\n" EACH_REGISTER(                  \
                         "v\\n = vmem(r5++#1)") "{ v7.tmp = vmem(%1+#0); " text                      \
                                                " }; r5 = %0\n" EACH_REGISTER("vmem(r5++#1) = v\\n") \
                     :                                                                               \
                     : "r"(registers), "r"(&data), "r"(&mask), "r"(0x01010101)                       \
                     : "memory", "r5");                                                              \
    for (unsigned i = 0; i < VLEN; i += step) count;                                                 \
    CHECK(is_expected(registers, sizeof registers) && text)

// These take the histogram's count of the input at byte i out again.
static void uncount_half(unsigned i, unsigned weight) {
    registers[data.b[i] / 8].h[i / 16 * 8 + data.b[i] % 8] -= weight;
}
static void uncount_word(unsigned i, unsigned weight) {
    registers[data.b[i] / 8].w[i / 16 * 4 + data.b[i] % 8 / 2] -= weight;
}

int main(void) {
    CHECK_SHAPE(WORDS, "w", "v4.w");
    CHECK_SHAPE(HALVES, "h", "v4.h");
    CHECK_SHAPE(HALVES_AT_WORDS, "h", "v5:4.w");

    uint8_t *pointer = memory;
    __asm__ volatile("vmem(%0++#2):scatter_release" : "+r"(pointer));
    CHECK(pointer == memory + 2 * VLEN);

    CHECK_HISTOGRAM("vhist", 1, uncount_half(i, 1));
    CHECK_HISTOGRAM("vhist(q1)", 1, uncount_half(i, mask.b[i] & 1));
    CHECK_HISTOGRAM("vwhist256", 2, uncount_half(i, data.b[i + 1]));
    CHECK_HISTOGRAM("vwhist256(q1)", 2, uncount_half(i, data.b[i + 1] * (mask.b[i] & 1)));
    CHECK_HISTOGRAM("vwhist128", 2, uncount_word(i, data.b[i + 1]));
    CHECK_HISTOGRAM("vwhist128(q1,#1)", 2, uncount_word(i, data.b[i + 1] * (mask.b[i] & data.b[i] & 1)));
    return 0;
}
