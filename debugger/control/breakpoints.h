// Breakpoints and watchpoints, and the debug filter that keeps fast code from running past them.
#pragma once

#include "debugger/values/value.h"
#include "sim/core/state.h"
#include "exec/cpu/observer.h"
#include "exec/memory/debug_filter.h"

enum { MAX_POINT_ADDRESSES = 32, MAX_WATCHED_BYTES = 16 << 20 };

typedef enum PointKind {
    POINT_BREAK,
    POINT_CHANGE,
    POINT_READ,
    POINT_WRITE, // whether it changes the value or not
    POINT_ACCESS,
} PointKind;

typedef struct Point {
    struct Point *next;
    PointKind kind;
    unsigned number;
    uint64_t hits;
    bool temporary, disabled;
    char *text;      // what the user asked for, or NULL if a remote debugger did
    char *condition; // or NULL

    unsigned address_count; // a line may have been compiled several times
    uint32_t addresses[MAX_POINT_ADDRESSES];

    Value watched;
    unsigned thread;   // whose registers, or whose view of memory
    uint8_t *seen;     // its bytes when last looked at,
    uint8_t *previous; // and before their last change
    uint8_t *scratch;
    bool accessed; // by the packet that has just run
} Point;

typedef struct Points {
    Machine *machine;
    Point *first;
    unsigned last_number;
    bool has_goal, debug_filter_is_stale;
    uint32_t goal; // a further address to stop before
    DebugFilter filter;
} Points;

void points_open(Points *points, Machine *machine);
void points_close(Points *points);

// Copies the model and its strings. NULL if the host has no memory for the watched bytes.
Point *points_add(Points *points, const Point *model);
void points_remove(Points *points, Point *point);
void points_enable(Points *points, Point *point, bool enabled);
void point_set_condition(Point *point, const char *condition);
void points_set_goal(Points *points, uint32_t address);

// Before running, and after the state has changed by other means.
void points_prepare(Points *points);

// The breakpoint at which the current thread stands, or NULL. A condition that cannot be evaluated counts as true.
Point *points_breaking(const Points *points);

bool points_any_watching(const Points *points);
void points_observe(Points *points, const Cpu *cpu, const PacketRecord *record);

// A watchpoint that has been set off since the last call, or NULL.
Point *points_triggered(Points *points);
