// What a tool has asked for in line. A stretch may be abandoned, so what falls within one waits for its end.
#pragma once

#include "exec/jit/builder.h"

void build_watch(TraceBuilder *builder, const Op *op);
void build_passage(TraceBuilder *builder, const Way *way); // which may be NULL

// After a stretch.
void build_waiting_hooks(TraceBuilder *builder);
