// The builtins that reach memory, against plain C.
#include "tests/guests/guest.h"

#include <hexagon_protos.h>

// The byte builtins disagree on whether they take plain or signed char.
#pragma clang diagnostic ignored "-Wpointer-sign"

enum { COUNT = 16, COUNT_BITS = 4, RING = 5, BLOCK_BITS = 8, K_SHIFT = 24 };

static uint8_t buffer[1 << BLOCK_BITS] __attribute__((aligned(1 << 16)));

static void fill_buffer(void) {
    for (unsigned i = 0; i < sizeof buffer; i++) ((volatile uint8_t *)buffer)[i] = i * 37 + 129;
}

static unsigned mirrored(unsigned index) { return __builtin_bitreverse32(index) >> (32 - COUNT_BITS); }

// The step that walks COUNT elements in bit-reversed order.
#define MIRROR_STEP(type) (0x10000 / (COUNT * sizeof(type)))

// A ring of RING elements at the start of the buffer's aligned block.
#define RING_MODIFIER(type) ((BLOCK_BITS - 2) << K_SHIFT | RING * sizeof(type))

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type
#define CHECK_LOADS(suffix, type)                                                              \
    do {                                                                                       \
        type *elements = (type *)buffer, *at = elements, value;                                \
        fill_buffer();                                                                         \
        for (unsigned i = 0; i < COUNT; i++) {                                                 \
            at = __builtin_brev_ld##suffix(at, &value, MIRROR_STEP(type));                     \
            CHECK(value == elements[mirrored(i)]);                                             \
            CHECK((uintptr_t)at == (uintptr_t)buffer + (i + 1) * MIRROR_STEP(type));           \
        }                                                                                      \
        at = elements;                                                                         \
        for (unsigned i = 0; i < COUNT; i++) {                                                 \
            at = __builtin_circ_ld##suffix(at, &value, RING_MODIFIER(type), 2 * sizeof(type)); \
            CHECK(value == elements[2 * i % RING]);                                            \
            CHECK(at == &elements[2 * (i + 1) % RING]);                                        \
        }                                                                                      \
    } while (0)

#define CHECK_STORES(suffix, type, shift)                                                 \
    do {                                                                                  \
        volatile type *elements = (type *)buffer;                                         \
        type *at = (type *)buffer;                                                        \
        uint64_t value = 1;                                                               \
        fill_buffer();                                                                    \
        for (unsigned i = 0; i < COUNT; i++) {                                            \
            value *= 0x9e3779b97f4a7c15;                                                  \
            at = __builtin_brev_st##suffix(at, value, MIRROR_STEP(type));                 \
            CHECK(elements[mirrored(i)] == (type)(value >> (shift)));                     \
        }                                                                                 \
        at = (type *)buffer + 1;                                                          \
        for (unsigned i = 0; i < COUNT; i++) {                                            \
            value *= 0x9e3779b97f4a7c15;                                                  \
            at = __builtin_circ_st##suffix(at, value, RING_MODIFIER(type), sizeof(type)); \
            CHECK(elements[(i + 1) % RING] == (type)(value >> (shift)));                  \
        }                                                                                 \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)

// Only dczeroa has an effect that a program can see.
static void check_cache_builtins(void) {
    fill_buffer();
    Q6_dccleana_A(buffer + 1);
    Q6_dccleaninva_A(buffer + 33);
    Q6_dcinva_A(buffer + 35);
    Q6_l2fetch_AR(buffer, 0x202002);
    Q6_l2fetch_AP(buffer, 0x2000200002);
    Q6_dczeroa_A(buffer + 77);
    for (unsigned i = 0; i < sizeof buffer; i++)
        CHECK(((volatile uint8_t *)buffer)[i] == (i >= 64 && i < 96 ? 0 : (uint8_t)(i * 37 + 129)));
}

// The instruction of __builtin_SI_to_SXTHI_asrh, which clang accepts but cannot compile.
static int32_t high_half(int32_t value) {
#ifdef __HEXSIM_NATIVE__
    return __builtin_SI_to_SXTHI_asrh(value);
#else
    __asm__("%0 = asrh(%0)" : "+r"(value));
    return value;
#endif
}

int main(void) { // NOLINT(readability-function-cognitive-complexity)
    CHECK_LOADS(b, char);
    CHECK_LOADS(ub, unsigned char);
    CHECK_LOADS(h, short);
    CHECK_LOADS(uh, unsigned short);
    CHECK_LOADS(w, int);
    CHECK_LOADS(d, long long);
    CHECK_STORES(b, char, 0);
    CHECK_STORES(h, short, 0);
    CHECK_STORES(hhi, short, 16);
    CHECK_STORES(w, int, 0);
    CHECK_STORES(d, long long, 0);
    check_cache_builtins();
    CHECK(high_half(0x7fff8000) == 0x7fff && high_half(-0x12340001) == -0x1235);
    return 0;
}
