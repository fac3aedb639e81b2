// A vector register as a value. VLEN, its length in bytes, is 64 or 128.
#pragma once

#include "exec/isa/semantics.h"

// Every function that takes a vector is inlined, so it does not matter how a call would pass one.
#pragma GCC diagnostic ignored "-Wpsabi"

// C's operators work on these lane by lane. Arithmetic that may wrap uses the unsigned ones.
typedef int8_t Bytes __attribute__((vector_size(VLEN)));
typedef uint8_t UBytes __attribute__((vector_size(VLEN)));
typedef int16_t Halves __attribute__((vector_size(VLEN)));
typedef uint16_t UHalves __attribute__((vector_size(VLEN)));
typedef int32_t Words __attribute__((vector_size(VLEN)));
typedef uint32_t UWords __attribute__((vector_size(VLEN)));
typedef uint64_t UDoubles __attribute__((vector_size(VLEN)));

typedef union Vector {
    UBytes ub;
    Bytes b;
    UHalves uh;
    Halves h;
    UWords uw;
    Words w;
    uint8_t bytes[VLEN]; // for a variable index, for which the compiler would copy the whole of `ub`
} Vector;

typedef struct VectorPair {
    Vector lo, hi;
} VectorPair;

// A register, or a lane of one, where it lies in the bytes of a Cpu.
typedef UBytes VectorSlot __attribute__((may_alias));
typedef uint16_t SlotHalf __attribute__((may_alias));
typedef uint32_t SlotWord __attribute__((may_alias));

INLINE Vector vector_read(const void *slot) { return (Vector){.ub = *(const VectorSlot *)slot}; }
INLINE void vector_write(void *slot, const Vector *value) { *(VectorSlot *)slot = value->ub; }
