// The callers of an allocation or a free, taken quickly from the chain of frames and kept once each.
#pragma once

#include "sim/check/private.h"

enum { TRACE_DEPTH = 12 };

typedef struct CallTrace {
    uint32_t depth;
    uint32_t returns[TRACE_DEPTH];
} CallTrace;

// That of the thread at hand, which is at the start of a function. The number 0 is a trace with no callers.
uint32_t trace_take(Checker *checker);

// Gives the packets of the calls, as far as main.
CallTrace trace_calls(const Checker *checker, uint32_t number);

void traces_release(Checker *checker);
