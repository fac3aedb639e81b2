// Handlers that run two common operations in a row, since the jump between handlers costs more than most of them do.
#pragma once

#include "exec/translate/op.h"
#include "base/host_level.h"

// They are compiled for this level, and must not be used below it.
#ifdef __x86_64__
#define FUSED_LEVEL HOST_AVX2
#else
#define FUSED_LEVEL HOST_BASELINE
#endif

// NULL if there is none for this pair.
Handler *fused_handler(Origin first, Origin second);
