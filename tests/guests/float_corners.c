// Floating point where operands drawn one by one seldom go: results near a tie, the smallest normal number or the
// largest, sums that cancel, and flags that are already set. Also the multiplier's rows that have no builtin in V60.
#include "tests/guests/conformance.h"

enum { INEXACT = 0x20 };

#define WORD(n) SLOT(uint32_t, n)
#define PAIR(n) SLOT(uint64_t, n)

// QEMU 10 rounds a tiny ":lib" result away from zero on a tie, so those results are left to a test of their own.
#define TINY_TO_SIGN "; r8 = clrbit(%0,#31); p0 = cmp.gtu(r8,##0x800000); if (!p0) %0 = xor(%0,r8)"

// X(name, types, code). In the code, %0 is the result and %1 to %4 are the operands.
#define WORD_OPERATIONS(X)                                                                                       \
    X(sfadd, "iff", "%0 = sfadd(%1,%2)")                                                                         \
    X(sfsub, "iff", "%0 = sfsub(%1,%2)")                                                                         \
    X(sfmpy, "iff", "%0 = sfmpy(%1,%2)")                                                                         \
    X(sffma, "ifff", "%0 = %3; %0 += sfmpy(%1,%2)")                                                              \
    X(sffms, "ifff", "%0 = %3; %0 -= sfmpy(%1,%2)")                                                              \
    X(sffma_lib, "ifff", "%0 = %3; %0 += sfmpy(%1,%2):lib" TINY_TO_SIGN)                                         \
    X(sffms_lib, "ifff", "%0 = %3; %0 -= sfmpy(%1,%2):lib" TINY_TO_SIGN)                                         \
    X(sffma_sc, "ifffi", "%0 = %3; p0 = %4; %0 += sfmpy(%1,%2,p0):scale")                                        \
    X(sfrecipa, "iff", "%0,p0 = sfrecipa(%1,%2); r8 = p0; %0 = xor(%0,r8)")                                      \
    X(sfinvsqrta, "if", "%0,p0 = sfinvsqrta(%1); r8 = p0; %0 = xor(%0,r8)")                                      \
    X(sffixupn, "iff", "%0 = sffixupn(%1,%2)")                                                                   \
    X(sffixupd, "iff", "%0 = sffixupd(%1,%2)")                                                                   \
    X(sffixupr, "if", "%0 = sffixupr(%1)")                                                                       \
    X(sf2w, "if", "%0 = convert_sf2w(%1)")                                                                       \
    X(sf2uw, "if", "%0 = convert_sf2uw(%1)")                                                                     \
    X(divide, "iff",                                                                                             \
      "%0,p0 = sfrecipa(%1,%2); r8 = sffixupd(%1,%2); r9 = sffixupn(%1,%2); r10 = ##0x3f800000; r11 = r10;"      \
      "r10 -= sfmpy(r8,%0):lib; %0 += sfmpy(r10,%0):lib; r11 -= sfmpy(r8,%0):lib; r10 = and(r9,##0x80000000);"   \
      "r10 += sfmpy(r9,%0):lib; %0 += sfmpy(r11,%0):lib; r9 -= sfmpy(r10,r8):lib; r10 += sfmpy(r9,%0,p0):scale;" \
      "%0 = r10")

#define PAIR_OPERATIONS(X)                                                                  \
    X(df2sf, "ld", "r8 = convert_df2sf(%1); %0 = combine(#0,r8)")                           \
    X(df2w, "ld", "r8 = convert_df2w(%1); r9 = convert_df2w(%1):chop; %0 = r9:8")           \
    X(df2uw, "ld", "r8 = convert_df2uw(%1); r9 = convert_df2uw(%1):chop; %0 = r9:8")        \
    X(df2d, "ld", "%0 = convert_df2d(%1)")                                                  \
    X(df2ud, "ld", "%0 = convert_df2ud(%1)")                                                \
    X(dfadd, "ldd", "%0 = dfadd(%1,%2)")                                                    \
    X(dfsub, "ldd", "%0 = dfsub(%1,%2)")                                                    \
    X(dfmin, "ldd", "%0 = dfmin(%1,%2)")                                                    \
    X(dfmax, "ldd", "%0 = dfmax(%1,%2)")                                                    \
    X(dfmpyfix, "ldd", "%0 = dfmpyfix(%1,%2)")                                              \
    X(dfmpyll, "ldd", "%0 = dfmpyll(%1,%2)")                                                \
    X(dfmpylh, "lddl", "%0 = %3; %0 += dfmpylh(%1,%2)")                                     \
    X(dfmpyhh, "lddl", "%0 = %3; %0 += dfmpyhh(%1,%2)")                                     \
    X(multiply, "ldd",                                                                      \
      "r9:8 = dfmpyfix(%1,%2); r11:10 = dfmpyfix(%2,%1); %0 = dfmpyll(r9:8,r11:10);"        \
      "%0 += dfmpylh(r9:8,r11:10); %0 += dfmpylh(r11:10,r9:8); %0 += dfmpyhh(r9:8,r11:10)") \
    X(vacsh, "llll", "%0 = %3; %0,p0 = vacsh(%1,%2); r9:8 = mask(p0); %0 = xor(%0,r9:8)")   \
    X(vminub, "lll", "%0,p0 = vminub(%1,%2); r9:8 = mask(p0); %0 = xor(%0,r9:8)")           \
    X(vabsdiffb, "lll", "%0 = vabsdiffb(%1,%2)")                                            \
    X(vabsdiffub, "lll", "%0 = vabsdiffub(%1,%2)")                                          \
    X(mnaci, "llll", "%0 = %3; %L0 -= mpyi(%L1,%L2)")

// NOLINTBEGIN(bugprone-macro-parentheses): `code` must stay a string literal
#define DEFINE(OPERAND, name, code)                                                           \
    static void run_##name(void) {                                                            \
        __asm__ volatile(code                                                                 \
                         : "=&r"(OPERAND(0))                                                  \
                         : "r"(OPERAND(1)), "r"(OPERAND(2)), "r"(OPERAND(3)), "r"(OPERAND(4)) \
                         : "p0", "r8", "r9", "r10", "r11");                                   \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define DEFINE_ON_WORDS(name, types, code) DEFINE(WORD, name, code)
#define DEFINE_ON_PAIRS(name, types, code) DEFINE(PAIR, name, code)
#define LIST(name, types, code) {#name, {run_##name, run_##name, run_##name, run_##name}, types},

WORD_OPERATIONS(DEFINE_ON_WORDS)
PAIR_OPERATIONS(DEFINE_ON_PAIRS)

const Test tests[] = {WORD_OPERATIONS(LIST) PAIR_OPERATIONS(LIST){0}};

// A run of ones or zeros with a few bits changed, so that sums and products land on ties and beside powers of two.
static uint64_t sparse_fraction(unsigned bits) {
    uint64_t fraction = pick(2) ? 0 : ~0ULL << (pick(2) ? 0 : pick(64));
    for (unsigned changes = pick(4); changes; changes--) fraction ^= 1ULL << (pick(2) ? pick(4) : pick(64));
    return fraction & ((1ULL << bits) - 1);
}

// A number within a few binades of 2^power.
static uint64_t near_power(char type, int power) {
    int fraction_bits = type == 'f' ? 23 : 52, bias = type == 'f' ? 127 : 1023;
    int exponent = bias + power + (int)pick(4) - 2;
    exponent = exponent < 0 ? 0 : exponent > 2 * bias ? 2 * bias : exponent;
    uint64_t sign = pick(2);
    return (sign * 2 * (bias + 1) + exponent) << fraction_bits | sparse_fraction(fraction_bits);
}

// Aims a single operand, or the product of two, at a limit; a third lies at or below that limit, or cancels the
// product.
static void aim_operands(const char *types) {
    char type = types[1];
    int bias = type == 'f' ? 127 : 1023;
    const int limits[] = {1 - bias, 1 - bias, bias + 1, 0, -126, 128, 32, 64};
    const int depths[] = {0, 1, 23, 24, 25, 48, 53, 104};
    int power = limits[pick(8)], share = !types[2] || pick(2) ? 0 : (int)pick(128) - 64;
    if (types[2] && types[3] && pick(2)) {
        PAIR(3) = near_power(type, power);
        power -= depths[pick(8)];
    } else if (types[2] && types[3] == 'f') {
        PAIR(3) = near_power(type, power - depths[pick(8)]);
    }
    PAIR(1) = near_power(type, power - share);
    PAIR(2) = near_power(type, pick(4) ? share : power - share - depths[pick(8)]);
    if (type == 'f' && pick(8) == 0) WORD(3) = __builtin_bit_cast(uint32_t, -SLOT(float, 1) * SLOT(float, 2));
}

static uint32_t prepare_case(const Test *test) {
    uint32_t usr = prepare_edge_case(test);
    if (test->types[1] != 'l' && pick(4)) aim_operands(test->types);
    return pick(2) ? usr : pick(2) ? INEXACT : usr | INEXACT;
}
