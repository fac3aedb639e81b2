// The HVX builtins as host functions.
#include "toolchain/native/builtin.h"

#define VLEN __HVX_LENGTH__
#include "gen/hvx_semantics.h"

typedef union Pair {
    __hexsim_pair whole;
    Vector halves[2];
} Pair;

INLINE Vector from_vector(__hexsim_vector vector) { return (Vector){.w = vector}; }
INLINE Vector from_predicate(__hexsim_vector bytes) { return (Vector){.b = (Bytes)bytes != 0}; }
INLINE Vector from_pair(__hexsim_pair both, bool high) { return (Pair){both}.halves[high]; }
INLINE __hexsim_vector to_vector(Vector vector) { return vector.w; }
INLINE __hexsim_pair to_pair(Vector low, Vector high) { return (Pair){.halves = {low, high}}.whole; }

#include "gen/native_hvx.inc"
