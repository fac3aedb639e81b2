// The semantic functions as the reference engine calls them. hvx/ fills in its own tables.
#pragma once

#include "gen/actions.h"
#include "exec/isa/semantics.h"

// Indexed by Row.action, less SCALAR_ACTION_COUNT for HVX.
extern Semantics *const scalar_staged[], *const hvx_staged_64[], *const hvx_staged_128[], *const hvx_staged_lanewise[];

// Those of the rows with ROW_SATURATES, but they give 1 in the place of a limit. A lanewise one is for 64 bytes only.
extern Semantics *const hvx_marked_64[], *const hvx_marked_128[];

#define LIST_SEMANTICS(index, tag, flags, vectors) [index] = semantics_##tag,

static inline Semantics *staged_semantics(const Row *row, unsigned vector_bytes) {
    if (!(row->flags & ROW_HVX)) return scalar_staged[row->action];
    if (row->flags & ROW_LANEWISE) return hvx_staged_lanewise[row->action - SCALAR_ACTION_COUNT];
    return (vector_bytes == 64 ? hvx_staged_64 : hvx_staged_128)[row->action - SCALAR_ACTION_COUNT];
}
