// The checker's shadows in compiled code. Those of registers stay in the Cpu, and a trace remembers what it has seen of
// them. Within a stretch they are only ever cleared, and that waits for its end.
#pragma once

#include "exec/jit/accesses.h"

// At an offset from a base in one of the maps, or else in the Cpu.
Ref shadow_base(TraceBuilder *builder, ShadowMap map, Ref address);
Ref shadow_peek(Ir *ir, Ref base, int32_t offset, unsigned size);
void shadow_poke(Ir *ir, Ref base, int32_t offset, unsigned size, Ref value);

Ref shadow_of_slot(TraceBuilder *builder, unsigned slot);
void shadow_set_slot(TraceBuilder *builder, unsigned slot, Ref shadow);
void shadow_know_defined(TraceBuilder *builder, unsigned slot);

// For the interpreter, unless the value is zero.
void shadow_leave_if(TraceBuilder *builder, Ref value);

// A filter need not be repeated within a trace.
bool shadow_has_passed(const TraceBuilder *builder, ShadowRange range);
void shadow_note_passed(TraceBuilder *builder, ShadowRange range);

// A vector of the open stretch.
void shadow_add_range(TraceBuilder *builder, RangeKind kind, Address at);

// At a stretch's end: after its checks, and after its work.
void shadow_scan_ranges(TraceBuilder *builder);
void shadow_commit(TraceBuilder *builder);
