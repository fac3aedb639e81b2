// The tables through which the engines reach the semantic functions. hvx/ fills in its own.
#pragma once

#include "gen/actions.h"
#include "exec/engine.h"
#include "exec/interp/threaded.h"
#include "exec/isa/semantics.h"

// Indexed by Row.action, less SCALAR_ACTION_COUNT for HVX.
typedef struct Handlers {
    Handler *const *run, *const *probe;
} Handlers;

extern const Handlers scalar_handlers;
extern const Handlers hvx_handlers_baseline_64, hvx_handlers_avx2_64, hvx_handlers_avx512bw_64, hvx_handlers_avx512_64;
extern const Handlers hvx_handlers_baseline_128, hvx_handlers_avx2_128, hvx_handlers_avx512bw_128,
    hvx_handlers_avx512_128;
extern Semantics *const scalar_staged[], *const hvx_staged_64[], *const hvx_staged_128[];

Semantics *staged_semantics(const Row *row, unsigned vector_bytes);
Handler *threaded_handler(const Row *row, Mode mode, HostLevel level, unsigned vector_bytes);

#define LIST_SEMANTICS(index, tag, flags, vectors) [index] = semantics_##tag,
