#include "cli/runner/gate.h"

#include "cli/runner/layout.h"
#include "cli/values.h"

static bool mark_seen(TestTable *table, const Suite *suite) {
    bool any = false;
    for (size_t i = 0; table->tree && i < suite->count; i++) {
        TestRow *row = table_find(table, suite->entries[i].name);
        if (row) any = row->seen = true;
    }
    return any;
}

void gate_open(Gate *gate, const Settings *settings, const Suite *suite) {
    const GateOptions *options = &settings->gate;
    *gate = (Gate){options, .allowed.kind = options->kind, .saved.kind = options->kind};
    if (options->save) {
        table_read(&gate->saved, options->save, true);
        mark_seen(&gate->saved, suite);
        file_open(&gate->file, options->save);
    }
    if (!options->check) return;
    table_read(&gate->allowed, options->check, false);
    if (!mark_seen(&gate->allowed, suite) && !options->save)
        usage_error("%s has no count for %s or any other test here; run from the folder in which it was saved",
                    options->check, suite->entries[0].name);
}

static void check_growth(Gate *gate, Test *test) {
    const GateOptions *options = gate->options;
    const TestRow *allowed = table_find(&gate->allowed, test->name);
    gate->unknown += !allowed;
    if (!allowed && !options->save) test_condemn(test, VERDICT_FAILED, describe_missing_count(options));
    if (!allowed) return;
    char *growth = describe_growth(options, gated_count(options, &test->totals), allowed->number);
    if (growth) test_condemn(test, VERDICT_FAILED, growth);
    char *shrinking = describe_shrinking(options, gated_count(options, &test->totals), allowed->number);
    if (shrinking) words_take(&test->notices, shrinking);
}

void gate_judge(Gate *gate, Test *test) {
    if (test->on_host) return;
    if (test->totals.partial && gate_is_on(gate->options))
        words_add(&test->notices, "a child process was killed or left running, so the count of packets may vary");
    if (test->verdict == VERDICT_PASSED && gate->options->check) check_growth(gate, test);
    if (test->verdict != VERDICT_PASSED || !gate->options->save) return;
    TestRow *row = table_add(&gate->saved, test->name);
    row->number = gated_count(gate->options, &test->totals);
    row->seen = true;
}

typedef struct Search {
    const char *path;
    Report *report;
} Search;

static void mention_if_gone(void *context, const char *name, const TestRow *row) {
    const Search *search = context;
    if (!row->seen && !is_program(name))
        report_notice(search->report, formatted("%s has a count for %s, which is gone", search->path, row->name));
}

void gate_mention_gone(const Gate *gate, Report *report) {
    const char *checked = gate->options->check;
    table_visit(checked ? &gate->allowed : &gate->saved, mention_if_gone,
                &(Search){checked ?: gate->options->save, report});
}

bool gate_close(Gate *gate, bool complete) {
    if (gate->file.stream && complete) table_write(&gate->saved, gate->file.stream);
    bool saved = complete ? file_close(&gate->file) : file_withhold(&gate->file, "the run was interrupted");
    table_release(&gate->allowed);
    table_release(&gate->saved);
    return saved;
}
