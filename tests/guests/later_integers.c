// The integer instructions of V67's audio extension and of V68's and V69's HVX, against plain C.
#include "tests/guests/guest.h"

#include <hexagon_protos.h>

static uint32_t random_word(void) {
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return state >> 29 ? state ^ state >> 15 : 0x7fffffff + (state >> 20 & 1);
}

#ifdef __HVX__
typedef union Pair {
    HVX_VectorPair whole;
    HVX_Vector half[2];
    int32_t w[2][VLEN / 4];
    uint16_t uh[2][VLEN / 2];
    uint8_t ub[2][VLEN];
} Pair;
static Pair u, v, got;

static int32_t dot(const char *bytes, int word, int half) {
    int32_t sum = 0;
    for (int k = 0; k < 3; k++) {
        int byte = bytes[k] - '0', top = v.w[half][word] >> (24 + 2 * k) & 3;
        sum += u.ub[byte / 4][4 * word + byte % 4] * (v.ub[half][4 * word + k] + 256 * ((top ^ 2) - 2));
    }
    return sum;
}

static void check_six_taps(HVX_VectorPair result, const char *a, const char *b, int odd) {
    got.whole = result;
    for (int i = 0; i < VLEN / 4; i++) {
        CHECK(got.w[!odd][i] == dot(a, i, 0) + dot(b, i, 1));
        CHECK(got.w[odd][i] == (odd ? dot(b, i, 0) : dot(a, i, 1)));
    }
}

static int64_t narrowed(int64_t value, int count, int rounds, int64_t most) {
    value = (value + (rounds ? 1 << count >> 1 : 0)) >> count;
    return value < 0 ? 0 : value > most ? most : value;
}

static void check(void) {
    for (int i = 0; i < VLEN / 2; i++) u.w[i % 2][i / 2] = random_word(), v.w[i % 2][i / 2] = random_word();
    check_six_taps(Q6_Ww_v6mpy_WubWbI_v(u.whole, v.whole, 0), "145", "367", 0);
    check_six_taps(Q6_Ww_v6mpy_WubWbI_v(u.whole, v.whole, 3), "014", "236", 1);
    check_six_taps(Q6_Ww_v6mpy_WubWbI_h(u.whole, v.whole, 1), "642", "753", 1);
    check_six_taps(Q6_Ww_v6mpy_WubWbI_h(u.whole, v.whole, 2), "420", "531", 0);
    got.half[0] = Q6_Vuh_vasr_WwVuh_sat(u.whole, v.half[0]),
    got.half[1] = Q6_Vuh_vasr_WwVuh_rnd_sat(u.whole, v.half[0]);
    for (int i = 0; i < VLEN / 2; i++)
        for (int r = 0; r < 2; r++) CHECK(got.uh[r][i] == narrowed(u.w[i % 2][i / 2], v.uh[0][i] % 16, r, 0xffff));
    got.half[0] = Q6_Vub_vasr_WuhVub_sat(u.whole, v.half[0]),
    got.half[1] = Q6_Vub_vasr_WuhVub_rnd_sat(u.whole, v.half[0]);
    for (int i = 0; i < VLEN; i++)
        for (int r = 0; r < 2; r++) CHECK(got.ub[r][i] == narrowed(u.uh[i % 2][i / 2], v.ub[0][i] % 8, r, 0xff));
    got.half[0] = Q6_Vuh_vmpy_VuhVuh_rs16(u.half[0], v.half[0]);
    for (int i = 0; i < VLEN / 2; i++) CHECK(got.uh[0][i] == (uint32_t)u.uh[0][i] * v.uh[0][i] >> 16);
}
#else
static int32_t fractional(int64_t a, int64_t b, int rounds) {
    int64_t half_sum = (a >> 1) + (b >> 1) + (a & b & 1), result = (half_sum + (rounds << 29)) >> 30;
    return result > INT32_MAX ? INT32_MAX : result < INT32_MIN ? INT32_MIN : (int32_t)result;
}

static void check(void) {
    int64_t a = (int32_t)random_word(), b = (int32_t)random_word(), c = (int32_t)random_word(),
            d = (int32_t)random_word();
    int64_t s = (int64_t)((uint64_t)b << 32 | (uint32_t)a), t = (int64_t)((uint64_t)d << 32 | (uint32_t)c);
    CHECK((uint64_t)Q6_P_cmpyrw_PP(s, t) == (uint64_t)(a * c) - b * d);
    CHECK((uint64_t)Q6_P_cmpyiwacc_PP_conj(s, s, t) == (uint64_t)s + b * c - a * d);
    CHECK(Q6_R_cmpyrw_PP_conj_s1_sat(s, t) == fractional(a * c, b * d, 0));
    CHECK(Q6_R_cmpyiw_PP_s1_rnd_sat(s, t) == fractional(a * d, b * c, 1));
    CHECK(Q6_R_clip_RI(a, 30) == (a >= 1 << 30 ? (1 << 30) - 1 : a < -(1 << 30) ? -(1 << 30) : a));
    CHECK(Q6_P_cround_PI(s, 2) == (s >> 2) + ((s & 3) == 3 || (s & 7) == 6));
    CHECK(Q6_P_cround_PR(s, 64) == s);
}
#endif

int main(void) {
    for (int round = 0; round < 40; round++) check();
    return 0;
}
