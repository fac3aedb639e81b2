// The two control registers that a Cpu keeps in pieces.
#pragma once

#include "exec/cpu/host_float.h"
#include "exec/isa/semantics.h"

enum {
    USR_WRITABLE = 0x3ecfff3f,
    USR_LPCFG = 3 << USR_LPCFG_SHIFT,
    USR_ROUNDING = 3 << USR_ROUNDING_SHIFT,
    USR_FLOAT_TRAPS = 0x1f << USR_TRAP_ENABLE_SHIFT,
};

INLINE uint32_t join_usr(uint32_t rest, uint32_t lpcfg) { return rest | lpcfg << USR_LPCFG_SHIFT; }
INLINE uint32_t lpcfg_of(uint32_t usr) { return (usr & USR_LPCFG) >> USR_LPCFG_SHIFT; }
INLINE uint32_t rest_of(uint32_t usr) { return usr & USR_WRITABLE & ~USR_LPCFG; }

INLINE uint32_t join_predicates(uint32_t p3, uint32_t p2, uint32_t p1, uint32_t p0) {
    return p3 << 24 | p2 << 16 | p1 << 8 | p0;
}
INLINE uint32_t predicate_of(uint32_t all, unsigned number) { return all >> 8 * number & 0xff; }
