// Each semantic function in the form that gen/lower reads: its operands are values, its guard holds, and all that
// reaches beyond it is a call to a function that does not exist. With VLEN defined, they are those of HVX.
#define LOWERED
#ifdef VLEN
#include "gen/hvx_semantics.h"
#else
#include "gen/scalar_semantics.h"
typedef uint32_t VectorSlot;
#endif

__attribute__((const)) uint32_t lowered_get(unsigned operand);
__attribute__((const)) uint64_t lowered_get_pair(unsigned operand);
__attribute__((const)) VectorSlot *lowered_vector(unsigned operand);
void lowered_set(unsigned operand, uint32_t value);
void lowered_set_pair(unsigned operand, uint64_t value);
void lowered_jump(bool taken, uint32_t target);
__attribute__((noreturn)) void lowered_fail(void);

#define FOR_EACH_OPERAND(F) F(0), F(1), F(2), F(3), F(4), F(5), F(6), F(7)

INLINE uint32_t get(unsigned n, unsigned pairs, unsigned guard, uint64_t flags) {
    if (n == guard) return !(flags & ROW_NEGATED);
    if (pairs >> n & 1) return (uint32_t)lowered_get_pair(n);
    return pairs << 1 >> n & 1 ? lowered_get_pair(n - 1) >> 32 : lowered_get(n);
}

INLINE void set(unsigned n, unsigned pairs, unsigned writes, const uint32_t *values) {
    if (!(writes >> n & 1) || pairs << 1 >> n & 1) return;
    if (pairs >> n & 1)
        lowered_set_pair(n, pair(values[n + 1], values[n]));
    else
        lowered_set(n, values[n]);
}

#define GET_SCALAR(n) get(n, pairs, guard, flags)
#define GET_VECTOR(n) (vectors >> n & 1 ? *lowered_vector(n) : (VectorSlot){0})
#define ADDRESS(n) (vectors >> n & 1 ? (void *)&vector_values[n] : &values[n])
#define SET(n) set(n, pairs, writes & ~vectors, values)
#define SET_VECTOR(n) \
    ((writes & vectors) >> n & 1 ? (void)(*(volatile VectorSlot *)lowered_vector(n) = vector_values[n]) : (void)0)

#define DEFINE_BODY(index, tag, row_flags, vector_operands, pair_operands, written_operands, guard_operand) \
    void body_##index(uint32_t *restrict usr, uint32_t imm0, uint32_t imm1) {                               \
        const unsigned vectors = vector_operands, pairs = pair_operands, writes = written_operands,         \
                       guard = guard_operand;                                                               \
        const uint64_t flags = row_flags;                                                                   \
        uint32_t values[] = {FOR_EACH_OPERAND(GET_SCALAR)};                                                 \
        VectorSlot vector_values[] = {FOR_EACH_OPERAND(GET_VECTOR)};                                        \
        Context cx = {.usr = usr};                                                                          \
        Outcome outcome = semantics_##tag(&cx, (void *[]){FOR_EACH_OPERAND(ADDRESS)}, imm0, imm1);          \
        if (outcome == OUTCOME_FAILED) lowered_fail();                                                      \
        FOR_EACH_OPERAND(SET), FOR_EACH_OPERAND(SET_VECTOR);                                                \
        if (flags & ROW_BRANCH) lowered_jump(outcome == OUTCOME_JUMPED, cx.target);                         \
    }

ACTIONS_TO_LOWER(DEFINE_BODY) // NOLINT(readability-non-const-parameter)
#if VLEN == 64
LANEWISE_ACTIONS_TO_LOWER(DEFINE_BODY) // NOLINT(readability-non-const-parameter)
#endif
