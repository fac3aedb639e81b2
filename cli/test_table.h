// Text files with a line for each test: its count of packets or cycles, or its last result. docs/test-runner.md has the
// formats.
#pragma once

#include "base/failure.h"

#include <stdint.h>
#include <stdio.h>

#define PACKETS_FORMAT "hexsim-packets "
#define CYCLES_FORMAT "hexsim-cycles "
#define RESULTS_FORMAT "hexsim-results "

typedef enum TableKind { TABLE_PACKETS, TABLE_CYCLES, TABLE_RESULTS } TableKind;
typedef enum Outcome { OUTCOME_PASS, OUTCOME_FAIL, OUTCOME_SKIP, OUTCOME_UNFINISHED, OUTCOME_COUNT } Outcome;

typedef struct TestRow {
    char *name;      // as the file spells it
    uint64_t number; // of packets, cycles or milliseconds
    Outcome outcome; // of a result
    char *origin;    // the file, unless the row is new
    unsigned line;
    bool seen; // for the table's owner
} TestRow;

// Starts as zeros but for its kind.
typedef struct TestTable {
    TableKind kind;
    void *tree;
} TestTable;

// Of a table of counts.
static inline const char *table_unit(TableKind kind) { return kind == TABLE_CYCLES ? "cycles" : "packets"; }

// Adds a file's rows. A later result replaces an earlier one, but counts must agree. Exits if the file is unfit.
void table_read(TestTable *table, const char *path, bool may_be_missing);
void table_write(const TestTable *table, FILE *out);
void table_release(TestTable *table);

TestRow *table_find(const TestTable *table, const char *name); // or NULL
TestRow *table_add(TestTable *table, const char *name);        // unless it is there

// In order of name.
typedef void RowVisitor(void *context, const char *name, const TestRow *row);
void table_visit(const TestTable *table, RowVisitor *visit, void *context);
