// The HVX semantic functions, compiled once for each VARIANT: a host level, the reference engine or the checker, at
// one VLEN.
#ifndef VARIANT // so that tools can read this file by itself
#define VARIANT baseline_128
#define VLEN 128
#endif
#ifdef HVX_PORTABLE
#define STAGED
#endif

#include "gen/hvx_semantics.h"
#include "hvx/slices.h"
#include "exec/interp/handlers.h"
#include "exec/reference/staged.h"

#define PASTE(prefix, suffix) prefix##suffix
#define NAMED(prefix, suffix) PASTE(prefix, suffix)

#ifdef MARKS_SATURATION
#define LIST_MARKED(index, tag, flags, vectors) [index] = (flags) & ROW_SATURATES ? semantics_##tag : NULL,
Semantics *const NAMED(hvx_marked_, VLEN)[HVX_ACTION_COUNT] = {
#if VLEN == 64
    LANEWISE_ACTIONS(LIST_MARKED)
#endif
        ALL_ACTIONS(LIST_MARKED)};
#else

// Lanewise actions are long, so the build has just three copies of them: for the reference engine, the baseline and
// AVX2.
#if VLEN == 64 && !defined(__AVX512F__)
INLINE void *piece_of(void *const *reg, unsigned offset, unsigned vectors, unsigned n) {
    return (uint8_t *)reg[n] + (vectors >> n & 1 ? offset : 0);
}

#define DEFINE_IN_PIECES(index, tag, flags, vectors)                                                       \
    SEMANTIC_FUNCTION(tag##_in_pieces) {                                                                   \
        SLICE_LOOP for (unsigned offset = 0; offset < cx->cpu->vector_bytes; offset += LANEWISE_BYTES)     \
            semantics_##tag(cx, (void *[]){FOR_EACH_OPERAND(piece_of, reg, offset, vectors)}, imm0, imm1); \
        return OUTCOME_DONE;                                                                               \
    }
LANEWISE_ACTIONS(DEFINE_IN_PIECES)

#ifdef STAGED
#define LIST_IN_PIECES(index, tag, flags, vectors) LIST_SEMANTICS(index, tag##_in_pieces, flags, vectors)
Semantics *const hvx_staged_lanewise[HVX_ACTION_COUNT] = {LANEWISE_ACTIONS(LIST_IN_PIECES)};
#else
#define DEFINE_HANDLER_IN_PIECES(index, tag, flags, vectors) DEFINE_HANDLER(index, tag##_in_pieces, flags, vectors)
#define LIST_IN_PIECES(index, tag, flags, vectors) LIST_HANDLER(index, tag##_in_pieces, flags, vectors)
LANEWISE_ACTIONS(DEFINE_HANDLER_IN_PIECES)
Handler *const NAMED(hvx_lanewise_, VARIANT)[HVX_ACTION_COUNT] = {LANEWISE_ACTIONS(LIST_IN_PIECES)};
#endif
#endif

#ifdef STAGED
Semantics *const NAMED(hvx_staged_, VLEN)[HVX_ACTION_COUNT] = {ALL_ACTIONS(LIST_SEMANTICS)};
#else
DEFINE_HANDLERS(NAMED(hvx_handlers_, VARIANT), HVX_ACTION_COUNT);
#endif
#endif
