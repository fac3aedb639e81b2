// The hexsim-test command.
#include "cli/runner/artefacts.h"
#include "cli/runner/gate.h"
#include "cli/runner/import.h"
#include "cli/runner/layout.h"
#include "cli/runner/pool.h"
#include "cli/runner/report.h"
#include "cli/runner/results.h"
#include "cli/runner/selection.h"
#include "cli/signals.h"
#include "cli/values.h"
#include "sim/observers/cobertura.h"

#include <stdlib.h>
#include <unistd.h>

const int usage_status = FAILURE_SIMULATOR;

typedef struct Run {
    Gate gate;
    Report report;
    Results results;
    Coverage coverage;
    Filtered filtered;
    bool coverage_lost;
    Output coverage_file, cobertura_file, *output;
} Run;

static void add_coverage(Run *run, Test *test, const char *path) {
    Failure failure;
    bool exists = path && access(path, F_OK) == 0;
    if (exists && !coverage_merge_file(&run->coverage, path, &failure)) {
        test_condemn(test, VERDICT_FAILED, formatted("cannot add its coverage: %s", failure.text));
        test->reports_lost = true;
    }
    run->coverage_lost |= test->reports_lost;
    bool has_none = test->verdict == VERDICT_SKIPPED || (test->on_host && test->verdict != VERDICT_BROKEN);
    run->coverage.cut_short |= (!exists && !has_none) || test->verdict == VERDICT_UNFINISHED;
}

static bool save_coverage(Run *run, Output *file) {
    if (!file->stream) return true;
    if (run->coverage_lost) return file_withhold(file, "a test's part of it was lost");
    if (!run->report.planned && access(file->path, F_OK) == 0) {
        file_withhold(file, "this shard is empty");
        return true;
    }
    if (run->filtered == FILTERED_NO_MATCH) return file_withhold(file, "the filters leave no source file");
    if (run->report.planned && run->filtered != FILTERED_SOME)
        return file_withhold(file, "no test that ran has source lines of its own; they come with -g");
    char *here = getcwd(NULL, 0);
    bool written = file == &run->cobertura_file ? cobertura_write(&run->coverage, here, file->stream)
                                                : coverage_write(&run->coverage, file->stream);
    free(here);
    return written ? file_close(file) : file_withhold(file, "out of memory");
}

static void test_ended(void *context, Test *test, const char *coverage) {
    Run *run = context;
    if (wants_coverage(run->report.settings)) add_coverage(run, test, coverage);
    gate_judge(&run->gate, test);
    results_add(&run->results, test);
    report_test(&run->report, test);
}

static bool show_progress(void *context, const char *name) {
    Run *run = context;
    report_progress(&run->report, name);
    fflush(stdout);
    return output_flush(run->output, &(Failure){0});
}

static int list_tests(const Suite *suite, Output *output) {
    for (size_t i = 0; i < suite->count; i++) {
        put_string(suite->entries[i].name, SYNTAX_NAME, stdout);
        putchar('\n');
    }
    return file_flush(output) ? EXIT_SUCCESS : usage_status;
}

// The gate may save to the file that it checks against, and a rerun to the one that it follows. But shards must all see
// the same times.
static void guard_reports(const Suite *suite, const Settings *settings) {
    const char *paths[] = {settings->junit, settings->coverage, settings->cobertura, settings->save_results,
                           settings->gate.save};
    enum { COUNT = sizeof paths / sizeof *paths };
    bool replaces = false;
    for (int i = 0; i < COUNT; i++) replaces |= paths[i] && access(paths[i], F_OK) == 0;
    Words files = {0};
    for (const Entry *entry = suite->entries; replaces && entry < suite->entries + suite->count; entry++) {
        if (!entry->listing) test_list_inputs(entry->name, settings, &files);
        for (size_t i = 0; entry->listing && i < entry->listing->command.count; i++)
            words_take(&files, path_from(entry->listing->directory, entry->listing->command.items[i]));
    }
    Inputs inputs = {.files = {settings->balance}, .arguments = files.items, .folders = {settings->sandbox}};
    Failure failure;
    if (!outputs_are_safe(paths, COUNT - 2, &(Inputs){.files = {settings->rerun_failed}}, &failure) ||
        !outputs_are_safe(paths, COUNT - 1, &(Inputs){.files = {settings->gate.check}}, &failure) ||
        !outputs_are_safe(paths, COUNT, &inputs, &failure))
        usage_error("%s", failure.text);
    words_free(&files);
    for (int i = 0; i < COUNT; i++)
        if (paths[i]) refuse_suite_file(paths[i]);
}

static int run_tests(Suite *suite, Settings *settings, Output *output) {
    Run run = {.output = output};
    guard_reports(suite, settings);
    if (settings->coverage) file_open(&run.coverage_file, settings->coverage);
    if (settings->cobertura) file_open(&run.cobertura_file, settings->cobertura);
    gate_open(&run.gate, settings, suite);
    results_open(&run.results, settings->save_results);
    suite_select(suite, settings);
    char *artefacts = settings->artefacts ? artefacts_prepare(settings->artefacts) : NULL;
    settings->artefacts = artefacts;
    report_open(&run.report, settings, suite->count);
    pool_run(suite, settings, &(PoolListener){test_ended, show_progress, &run});
    gate_mention_gone(&run.gate, &run.report);
    bool written = report_close(&run.report, run.gate.unknown);
    written &= file_flush(output);
    const size_t *counts = run.report.counts;
    bool failed_fast = settings->fail_fast && !pool_is_interrupted();
    written &= gate_close(&run.gate, !counts[VERDICT_UNFINISHED] || failed_fast);
    written &= results_close(&run.results);
    run.filtered = coverage_filter(&run.coverage, &settings->coverage_filter);
    written &= save_coverage(&run, &run.coverage_file);
    written &= save_coverage(&run, &run.cobertura_file);
    coverage_release(&run.coverage);
    free(artefacts);
    if (pool_is_interrupted()) die_of(pool_interruption()); // so that a shell which runs us in a loop sees it too
    if (!written) return usage_status;
    return counts[VERDICT_PASSED] + counts[VERDICT_SKIPPED] == suite->count ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    Settings settings = settings_parse(argc, argv);
    Output *output = file_guard_standard_streams();
    Suite suite = settings.ctest   ? import_ctest(settings.ctest)
                  : settings.meson ? import_meson(settings.meson)
                                   : suite_find(settings.paths);
    if (settings.list) suite_select(&suite, &settings);
    int status = settings.list ? list_tests(&suite, output) : run_tests(&suite, &settings, output);
    suite_release(&suite);
    words_free(&settings.hexsim_options);
    words_free(&settings.exclusions);
    free(settings.sandbox);
    return status;
}
