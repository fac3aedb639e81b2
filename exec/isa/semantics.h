// What a semantic function is, and the words with which its body reaches memory and control flow.
//
// Every engine inlines the same functions with a Context whose mode is a constant, so each keeps just its own way of
// reaching memory.
#pragma once

#include "exec/cpu/state.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

typedef enum Outcome {
    OUTCOME_DONE,
    OUTCOME_JUMPED,    // to Context.target
    OUTCOME_FAILED,    // an access or a check failed, and nothing was changed
    OUTCOME_CANCELLED, // by its guard
} Outcome;

typedef enum Mode {
    MODE_CHECKED, // an access that the soft TLB does not allow fails
    MODE_PROBE,   // the same checks with no effect
} Mode;

// What becomes of an address that is not a multiple of the size.
typedef enum Fit { FIT_ALIGNED, FIT_ROUNDED, FIT_ANYWHERE } Fit;

typedef struct Reach {
    uint32_t address, size;
    Fit fit;
} Reach;

INLINE uint32_t first_byte(Reach access) {
    return access.fit == FIT_ROUNDED ? access.address & -access.size : access.address;
}
INLINE uint32_t required_alignment(Reach access) { return access.fit == FIT_ALIGNED ? access.size : 1; }

typedef struct Context {
    Mode mode;
    Cpu *cpu;
    uint32_t *usr;
    const SoftTlb *map;
    struct Step *step; // the reference engine's, which checks each access in full and holds stores back
    Outcome outcome;
    uint32_t target;
} Context;

// The reference engine's functions are compiled apart, with STAGED defined, and have no other mode.
#ifdef STAGED
#define IS_STAGED true
#else
#define IS_STAGED false
#endif

// With LOWERED defined, they are compiled only for gen/lower to read.
#ifdef LOWERED
#define IS_LOWERED true
#else
#define IS_LOWERED false
#endif

// `reg` points at the row's registers, in the order of Insn.reg.
typedef Outcome Semantics(Context *cx, void *const *reg, uint32_t imm0, uint32_t imm1);
#define SEMANTIC_FUNCTION(tag) \
    INLINE Outcome semantics_##tag(Context *cx, void *const *reg, uint32_t imm0, uint32_t imm1)

INLINE uint32_t scalar_read(const void *reg) { return *(const uint32_t *)reg; }
INLINE void scalar_write(void *reg, uint32_t value) { *(uint32_t *)reg = value; }
INLINE uint64_t pair_read(const void *low, const void *high) {
    return (uint64_t)scalar_read(high) << 32 | scalar_read(low);
}
INLINE void pair_write(void *low, void *high, uint64_t value) {
    scalar_write(low, (uint32_t)value);
    scalar_write(high, (uint32_t)(value >> 32));
}

#if __has_builtin(__builtin_unpredictable)
#define UNPREDICTABLE __builtin_unpredictable
#else
#define UNPREDICTABLE
#endif
#define pick(condition, a, b)               \
    ({                                      \
        __auto_type a_ = (a);               \
        __auto_type b_ = (b);               \
        UNPREDICTABLE(condition) ? a_ : b_; \
    })

INLINE void *vector_register(Context *cx, unsigned number) { return cx->cpu->vector[number]; }

// The reference engine's side. Those that return false have recorded a fault.
bool step_load(struct Step *step, void *to, uint32_t address, unsigned size, unsigned alignment);
bool step_store(struct Step *step, uint32_t address, const void *from, const void *mask, unsigned size,
                unsigned alignment);
bool step_gather(struct Step *step, uint8_t *to, uint32_t address);
bool step_scatter(struct Step *step, uint32_t address, uint32_t value, unsigned size, bool adds);
void step_mask_vtmp(struct Step *step, const void *mask);
bool step_fault(struct Step *step, Cause cause);
bool step_fault_at(struct Step *step, Cause cause, uint32_t address);
void step_trap(struct Step *step, CpuStop kind, uint32_t number);

// What lowering leaves for the compiler to fill in. These are never defined.
uint64_t lowered_load(uint32_t address, unsigned size);
void lowered_store(uint32_t address, unsigned size, uint64_t value);
uint8_t *lowered_reach(uint32_t address, bool is_rounded, bool writes); // a vector
bool lowered_unsupported(void);

INLINE bool is_scalar(Reach access) { return access.fit == FIT_ALIGNED && access.size <= sizeof(uint64_t); }

// The entry that would let a store pass, if it is kept out only by code that it does not touch. Otherwise 0.
INLINE uintptr_t entry_beside_code(const SoftTlb *map, Reach access) {
    const bool *code = map->code_words[access.address >> PAGE_BITS];
    unsigned word = access.address % PAGE_BYTES / 4;
    bool passes = code && access.address % access.size == 0 && !code[word] && !code[word + access.size / 8];
    return passes ? (uintptr_t)map + FLAT_MEMORY_OFFSET : 0;
}

// The in-line check.
INLINE bool reach(Context *cx, Access kind, Reach access, uint8_t **host) {
    if (IS_LOWERED && access.fit == FIT_ALIGNED) return lowered_unsupported();
    if (IS_LOWERED) return *host = lowered_reach(access.address, access.fit == FIT_ROUNDED, kind == ACCESS_WRITE), true;
    const uintptr_t *pages = kind == ACCESS_WRITE ? cx->map->write : cx->map->read;
    uint32_t address = first_byte(access);
    bool may_straddle = access.fit == FIT_ANYWHERE;
    uintptr_t entry = pages[address >> PAGE_BITS];
    if (cx->mode == MODE_PROBE) cx->cpu->reg[SLOT_PROBED] = access.address;
    if (may_straddle || UNLIKELY(address % required_alignment(access))) {
        if (!may_straddle && !cx->cpu->allow_misaligned) return false;
        if (UNLIKELY(pages[(address + access.size - 1) >> PAGE_BITS] != entry)) return false;
    }
    if (kind == ACCESS_WRITE && is_scalar(access) && UNLIKELY(!entry)) entry = entry_beside_code(cx->map, access);
    if (UNLIKELY(!entry)) return false;
    *host = (uint8_t *)entry + address; // NOLINT(performance-no-int-to-ptr)
    return true;
}

// The same for the bytes from `first` to `last` past `base`. Gives the host's address for `base`, or NULL.
INLINE uint8_t *reach_span(Context *cx, Access kind, uint32_t base, uint32_t first, uint32_t last) {
    enum { MAX_PAGES = 1024 };
    if (IS_LOWERED) return lowered_unsupported(), NULL;
    const uintptr_t *pages = kind == ACCESS_WRITE ? cx->map->write : cx->map->read;
    uint64_t page = ((uint64_t)base + first) >> PAGE_BITS, last_page = ((uint64_t)base + last) >> PAGE_BITS;
    if (last_page >= PAGE_COUNT || last_page - page >= MAX_PAGES) return NULL;
    uintptr_t entry = pages[page], differences = 0;
    for (; page <= last_page; page++) differences |= pages[page] ^ entry;
    return entry && !differences ? (uint8_t *)entry + base : NULL; // NOLINT(performance-no-int-to-ptr)
}

INLINE bool try_load(Context *cx, void *to, Reach access) {
    uint8_t *host;
    if (IS_STAGED) return step_load(cx->step, to, first_byte(access), access.size, required_alignment(access));
    if (IS_LOWERED && is_scalar(access)) return *(uint64_t *)to = lowered_load(access.address, access.size), true;
    if (!reach(cx, ACCESS_READ, access, &host)) return false;
    memcpy(to, host, access.size);
    return true;
}

INLINE bool try_store(Context *cx, Reach access, const void *from, const void *mask) {
    typedef uint8_t Chunk __attribute__((vector_size(64), aligned(1), may_alias));
    unsigned size = access.size;
    uint8_t *host;
    if (IS_STAGED) return step_store(cx->step, first_byte(access), from, mask, size, required_alignment(access));
    if (IS_LOWERED && is_scalar(access) && from)
        return lowered_store(access.address, size, *(const uint64_t *)from), true;
    if (!reach(cx, ACCESS_WRITE, access, &host)) return false;
    if (cx->mode == MODE_PROBE || !from) return true;
    if (!mask) memcpy(host, from, size);
    for (unsigned i = 0; mask && i < size / sizeof(Chunk); i++) {
        Chunk *to = (Chunk *)host + i, enabled = ((const Chunk *)mask)[i];
        *to = (*to & ~enabled) | (((const Chunk *)from)[i] & enabled);
    }
    return true;
}

#define OR_LEAVE(succeeded)                                \
    ({                                                     \
        if (UNLIKELY(!(succeeded))) return OUTCOME_FAILED; \
    })

// Guest and host are both little-endian, so a narrow access takes the low bytes.
#define load(size, address)                                                    \
    ({                                                                         \
        uint64_t loaded_ = 0;                                                  \
        OR_LEAVE(try_load(cx, &loaded_, (Reach){address, size, FIT_ALIGNED})); \
        loaded_;                                                               \
    })
#define store(size, address, value) \
    OR_LEAVE(try_store(cx, (Reach){address, size, FIT_ALIGNED}, &(uint64_t){value}, NULL))
#define store_check(size, address) OR_LEAVE(try_store(cx, (Reach){address, size, FIT_ALIGNED}, NULL, NULL))
#define load_bytes(to, address, size) OR_LEAVE(try_load(cx, to, (Reach){address, size, FIT_ANYWHERE}))
#define store_bytes(address, from, size) OR_LEAVE(try_store(cx, (Reach){address, size, FIT_ANYWHERE}, from, NULL))
#define load_rounded(to, address, size) OR_LEAVE(try_load(cx, to, (Reach){address, size, FIT_ROUNDED}))
#define store_rounded(address, from, size) store_masked(address, from, NULL, size)
#define store_masked(address, from, mask, size) OR_LEAVE(try_store(cx, (Reach){address, size, FIT_ROUNDED}, from, mask))
#define jump(address) (cx->target = (address), cx->outcome = OUTCOME_JUMPED)
#define fault(cause) OR_LEAVE(IS_STAGED ? step_fault(cx->step, cause) : false)
#define fault_at(cause, address) OR_LEAVE(step_fault_at(cx->step, cause, address))
#define trap(kind, number) step_trap(cx->step, kind, number)
