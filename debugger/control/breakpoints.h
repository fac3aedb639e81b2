// Breakpoints and watchpoints, and the debug filter that keeps fast code from running past them.
#pragma once

#include "debugger/values/linespec.h"
#include "debugger/values/value.h"
#include "sim/core/state.h"
#include "exec/cpu/observer.h"
#include "exec/memory/debug_filter.h"

enum { MAX_WATCHED_BYTES = 16 << 20 };

typedef enum BreakpointKind {
    BREAK_AT_CODE,
    WATCH_CHANGE,
    WATCH_READ,
    WATCH_WRITE, // whether it changes the value or not
    WATCH_ACCESS,
    CATCH_EXCEPTION, // these two stop before the first packet of the handler
    CATCH_INTERRUPT,
} BreakpointKind;

// As in GDB, a watchpoint is a kind of breakpoint, and the two share their numbers.
typedef struct Breakpoint {
    struct Breakpoint *next;
    BreakpointKind kind;
    unsigned number;
    uint64_t hits;
    bool temporary, disabled;
    char *text;      // what the user asked for, or NULL if a remote debugger did
    char *condition; // or NULL

    CodePlaces places;
    int event; // the one cause or interrupt that a catchpoint is for, or -1

    Value watched;
    unsigned thread;   // whose registers, or whose view of memory
    uint8_t *seen;     // its bytes when last looked at,
    uint8_t *previous; // and before their last change
    uint8_t *scratch;
    bool accessed; // by the packet that has just run
    bool spoiled;  // likewise: the checker says that it has been made undefined or freed
} Breakpoint;

static inline bool is_watchpoint(const Breakpoint *breakpoint) {
    return breakpoint->kind >= WATCH_CHANGE && breakpoint->kind <= WATCH_ACCESS;
}

typedef struct BreakpointTable {
    Machine *machine;
    Breakpoint *first;
    unsigned last_number;
    bool has_goal, debug_filter_is_stale;
    uint32_t goal; // a further address to stop before
    DebugFilter filter;
} BreakpointTable;

void breakpoints_open(BreakpointTable *table, Machine *machine);
void breakpoints_close(BreakpointTable *table);

// Copies the model and its strings. NULL if the host has no memory for the watched bytes.
Breakpoint *breakpoints_add(BreakpointTable *table, const Breakpoint *model);
void breakpoints_remove(BreakpointTable *table, Breakpoint *breakpoint);
void breakpoints_enable(BreakpointTable *table, Breakpoint *breakpoint, bool enabled);
void breakpoint_set_condition(Breakpoint *breakpoint, const char *condition);
void breakpoints_set_goal(BreakpointTable *table, uint32_t address);

// Before running, and after the state has changed by other means.
void breakpoints_prepare(BreakpointTable *table);

// The breakpoint or catchpoint at which the current thread stands, or NULL. A condition that cannot be evaluated counts
// as true.
Breakpoint *breakpoint_at_pc(const BreakpointTable *table);

// The level of the frame that it was set in, for a thread that stands at it.
unsigned breakpoint_level(const Breakpoint *breakpoint, const Thread *thread);

// Whether the current thread has just taken an event for which there is a catchpoint.
bool may_be_caught(const BreakpointTable *table);

bool has_watchpoints(const BreakpointTable *table);
void breakpoints_observe(BreakpointTable *table, const Cpu *cpu, const PacketRecord *record);

// A watchpoint that has been set off since the last call, or NULL.
Breakpoint *watchpoint_triggered(BreakpointTable *table);
