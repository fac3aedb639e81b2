#include "exec/interp/fused.h"

#include "gen/actions.h"
#include "gen/scalar_semantics.h"
#include "exec/interp/handlers.h"

// The bulk of what compilers emit. Rows that share a semantic function need only one line, and the build time grows
// with the square of the count.
// clang-format off
#define COMMON(X, ...) \
    X(CHECKED, A2_add, __VA_ARGS__) X(CHECKED, A2_addi, __VA_ARGS__) \
    X(CHECKED, A2_sub, __VA_ARGS__) X(CHECKED, A2_xor, __VA_ARGS__) \
    X(CHECKED, A2_andir, __VA_ARGS__) X(CHECKED, A2_tfr, __VA_ARGS__) \
    X(CHECKED, A2_tfrsi, __VA_ARGS__) X(CHECKED, A2_combinew, __VA_ARGS__) \
    X(CHECKED, SA1_addi, __VA_ARGS__) X(CHECKED, A2_sath, __VA_ARGS__) \
    X(CHECKED, S2_addasl_rrri, __VA_ARGS__) X(CHECKED, S2_asl_i_r, __VA_ARGS__) \
    X(CHECKED, S2_asr_i_r, __VA_ARGS__) X(CHECKED, S2_lsr_i_r, __VA_ARGS__) \
    X(CHECKED, S6_rol_i_r, __VA_ARGS__) X(CHECKED, M2_mpyi, __VA_ARGS__) \
    X(CHECKED, M2_maci, __VA_ARGS__) X(CHECKED, F2_sfadd, __VA_ARGS__) \
    X(CHECKED, F2_sfmpy, __VA_ARGS__) X(CHECKED, F2_sffma, __VA_ARGS__) \
    X(CHECKED, C2_cmpeqi, __VA_ARGS__) X(CHECKED, C2_cmpgt, __VA_ARGS__) \
    X(CHECKED, C2_cmpgtu, __VA_ARGS__) X(CHECKED, J4_cmpeqi_tp0_jump_nt, __VA_ARGS__) \
    X(CHECKED, J4_cmpgtu_tp0_jump_nt, __VA_ARGS__) X(CHECKED, J2_jumpt, __VA_ARGS__) \
    X(CHECKED, J2_jumpf, __VA_ARGS__) X(CHECKED, J2_jumpr, __VA_ARGS__) \
    X(CHECKED, endloop0, __VA_ARGS__) X(CHECKED, L2_loadri_io, __VA_ARGS__) \
    X(CHECKED, L2_loadri_pi, __VA_ARGS__) X(CHECKED, L2_loadrub_io, __VA_ARGS__) \
    X(CHECKED, L2_loadrh_io, __VA_ARGS__) X(CHECKED, L4_loadri_rr, __VA_ARGS__) \
    X(CHECKED, SL1_loadri_io, __VA_ARGS__) X(CHECKED, SL2_loadrd_sp, __VA_ARGS__) \
    X(CHECKED, S2_storeri_io, __VA_ARGS__) X(CHECKED, S2_storerh_io, __VA_ARGS__) \
    X(CHECKED, S2_storerb_io, __VA_ARGS__) X(CHECKED, SS2_stored_sp, __VA_ARGS__) \
    X(CHECKED, SS2_allocframe, __VA_ARGS__) X(PROBE, L2_loadri_io, __VA_ARGS__) \
    X(PROBE, L2_loadrh_io, __VA_ARGS__) X(PROBE, SL1_loadri_io, __VA_ARGS__) \
    X(PROBE, S2_storeri_io, __VA_ARGS__) X(PROBE, S2_storerh_io, __VA_ARGS__) \
    X(PROBE, S2_storerb_io, __VA_ARGS__) X(PROBE, SS2_allocframe, __VA_ARGS__)
// clang-format on

// A macro cannot expand inside itself, so the inner list waits for the second scan that EXPAND brings.
#define NOTHING()
#define EXPAND(...) __VA_ARGS__
#define COMMON_AGAIN() COMMON
#define INNER_LIST(mode, tag, X) COMMON_AGAIN NOTHING()()(X, mode, tag)
#define FOR_EACH_PAIR(X) EXPAND(COMMON(INNER_LIST, X))

#define APPLY(macro, ...) macro(__VA_ARGS__)
#define STEP_ACTION(mode, index, tag, flags) STEP(mode, tag, flags, 0)
#define INDEX_OF_ACTION(index, tag, flags) index

#define DEFINE_PAIR(next_mode, next, mode, tag)                                \
    static BlockExit mode##_##tag##_##next_mode##_##next(HANDLER_PARAMETERS) { \
        APPLY(STEP_ACTION, MODE_##mode, ACTION_OF_##tag);                      \
        APPLY(STEP_ACTION, MODE_##next_mode, ACTION_OF_##next);                \
        CONTINUE_AT(op);                                                       \
    }
FOR_EACH_PAIR(DEFINE_PAIR)

#define LIST_RANK(mode, tag, unused) RANK_##mode##_##tag,
enum { UNCOMMON, COMMON(LIST_RANK, 0) RANK_COUNT };

static unsigned rank_of(Origin origin) {
#define MAP_RANK(mode, tag, unused) \
    [APPLY(INDEX_OF_ACTION, ACTION_OF_##tag)][MODE_##mode == MODE_PROBE] = RANK_##mode##_##tag,
    static const uint8_t ranks[SCALAR_ACTION_COUNT + HVX_ACTION_COUNT][2] = {COMMON(MAP_RANK, 0)};
    return origin.opcode < OPCODE_COUNT ? ranks[isa_rows[origin.opcode].action][origin.mode == MODE_PROBE] : UNCOMMON;
}

Handler *fused_handler(Origin first, Origin second) {
#define MAP_PAIR(next_mode, next, mode, tag) \
    [RANK_##mode##_##tag][RANK_##next_mode##_##next] = mode##_##tag##_##next_mode##_##next,
    static Handler *const pairs[RANK_COUNT][RANK_COUNT] = {FOR_EACH_PAIR(MAP_PAIR)};
    return pairs[rank_of(first)][rank_of(second)];
}
