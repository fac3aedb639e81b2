// HVX's intrinsics and types, when the compiler has HVX on.
#pragma once

#include "examples/hvx_note.h"

#ifdef __HVX__
#include <hvx_hexagon_protos.h>

#define VLEN __HVX_LENGTH__
// clang's hexagon_types.h defines these from V65 on only.
typedef int HVX_Vector __attribute__((vector_size(VLEN), aligned(VLEN), may_alias));
typedef int HVX_VectorPair __attribute__((vector_size(2 * VLEN), aligned(VLEN), may_alias));
typedef HVX_Vector HVX_VectorPred;
#define VEC(address) (*(HVX_Vector *)(address))
#endif
