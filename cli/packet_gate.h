// The speed gate's rule, and the gate of a single run.
#pragma once

#include "cli/option_table.h"
#include "cli/test_table.h"
#include "sim/observers/observers.h"

typedef struct GateOptions {
    const char *save, *check; // paths, or NULL
    double max_growth;        // in percent
    TableKind kind;
} GateOptions;

// Whether a program must see nothing of the host that could change its packet count.
static inline bool gate_is_on(const GateOptions *gate) { return gate->save || gate->check; }

Setter set_percentage; // of a double
#define PERCENTAGE(field) STORE(set_percentage, field)

Setter set_gate_save, set_gate_check; // of GateOptions
#define GATE_SAVE(field, kind) STORE(set_gate_save, field), .least = kind
#define GATE_CHECK(field, kind) STORE(set_gate_check, field), .least = kind

void gate_check_options(const GateOptions *gate); // exits on bad usage

static inline uint64_t gated_count(const GateOptions *gate, const RunTotals *totals) {
    return gate->kind == TABLE_CYCLES ? totals->cycles : totals->packets;
}

// For the caller to free. The first two give NULL if the change is allowed. Only growth is a failure.
char *describe_growth(const GateOptions *gate, uint64_t count, uint64_t saved);
char *describe_shrinking(const GateOptions *gate, uint64_t count, uint64_t saved);
char *describe_missing_count(const GateOptions *gate);

// The way from a folder to a file, which stays the same when a checkout moves. For the caller to free.
char *relative_path(const char *folder, const char *path);

// Exits if a file is unfit. It rewrites the program's path, so that its length does not depend on the checkout's place.
void run_gate_open(const GateOptions *options, char **command, Urgency *is_urgent);

// For a run that has succeeded. Gives its exit status, after a message if that is not 0.
int run_gate_close(const RunTotals *totals);
