// Which instructions manage the caches, and what they do there.
#pragma once

#include "decode/isa.h"

enum { CACHE_L1I = 1, CACHE_L1D = 2, CACHE_L2 = 4 };
enum { CLEAN = 1, INVALIDATE = 2 };
typedef enum Scope { SCOPE_NONE, SCOPE_SPECIAL, SCOPE_ADDRESS, SCOPE_INDEX, SCOPE_RANGE, SCOPE_ALL } Scope;

typedef struct Maintenance {
    uint8_t scope, caches, actions;
} Maintenance;

extern const Maintenance maintenance[OPCODE_COUNT];

static inline bool manages_caches(Opcode opcode) { return maintenance[opcode].scope != SCOPE_NONE; }
