#include "cli/runner/results.h"

void results_open(Results *results, const char *path) {
    *results = (Results){.table.kind = TABLE_RESULTS};
    if (!path) return;
    table_read(&results->table, path, true);
    file_open(&results->file, path);
}

void results_add(Results *results, const Test *test) {
    if (!results->file.stream) return;
    TestRow *row = table_add(&results->table, test->name);
    row->outcome = test->verdict == VERDICT_UNFINISHED ? OUTCOME_UNFINISHED
                   : test->verdict == VERDICT_SKIPPED  ? OUTCOME_SKIP
                   : test_failed(test)                 ? OUTCOME_FAIL
                                                       : OUTCOME_PASS;
    if (row->outcome != OUTCOME_UNFINISHED) row->number = (uint64_t)(test->seconds * 1000) + 1;
}

bool results_close(Results *results) {
    if (results->file.stream) table_write(&results->table, results->file.stream);
    table_release(&results->table);
    return file_close(&results->file);
}
