// The hexsim-test command.
#include "cli/runner/gate.h"
#include "cli/runner/layout.h"
#include "cli/runner/pool.h"
#include "cli/runner/report.h"
#include "cli/runner/suite.h"
#include "cli/signals.h"
#include "cli/values.h"
#include "sim/observers/coverage.h"

#include <stdlib.h>
#include <unistd.h>

const int usage_status = FAILURE_SIMULATOR;

typedef struct Run {
    Gate gate;
    Report report;
    Coverage coverage;
    bool coverage_lost;
    Output coverage_file, *output;
} Run;

static void add_coverage(Run *run, Test *test, const char *path) {
    Failure failure;
    bool exists = path && access(path, F_OK) == 0;
    if (exists && !coverage_merge_file(&run->coverage, path, &failure)) {
        test_condemn(test, VERDICT_FAILED, formatted("cannot add its coverage: %s", failure.text));
        test->reports_lost = true;
    }
    run->coverage_lost |= test->reports_lost;
    run->coverage.cut_short |= !exists || test->verdict == VERDICT_UNFINISHED;
}

static bool save_coverage(Run *run) {
    Output *file = &run->coverage_file;
    if (run->coverage_lost) return file_withhold(file, "a test's part of it was lost");
    if (!run->report.planned && access(file->path, F_OK) == 0) {
        file_withhold(file, "this shard is empty");
        return true;
    }
    Filtered filtered = coverage_filter(&run->coverage, &run->report.settings->coverage_filter);
    if (filtered == FILTERED_NO_MATCH) return file_withhold(file, "the filters leave no source file");
    if (run->report.planned && filtered != FILTERED_SOME)
        return file_withhold(file, "no test that ran has source lines of its own; they come with -g");
    if (!coverage_write(&run->coverage, file->stream)) return file_withhold(file, "out of memory");
    return file_close(file);
}

static void test_ended(void *context, Test *test, const char *coverage) {
    Run *run = context;
    if (run->coverage_file.stream) add_coverage(run, test, coverage);
    gate_judge(&run->gate, test);
    report_test(&run->report, test);
}

static bool show_progress(void *context, const char *name) {
    Run *run = context;
    report_progress(&run->report, name);
    return output_flush(run->output, &(Failure){0});
}

static int list_tests(const Words *names, Output *output) {
    for (size_t i = 0; i < names->count; i++) {
        put_string(names->items[i], SYNTAX_NAME, stdout);
        putchar('\n');
    }
    return file_flush(output) ? EXIT_SUCCESS : usage_status;
}

// The gate may save to the file that it checks against.
static void guard_reports(const Words *names, const Settings *settings) {
    const char *paths[] = {settings->junit, settings->coverage, settings->save_packets};
    enum { COUNT = sizeof paths / sizeof *paths };
    bool replaces = false;
    for (int i = 0; i < COUNT; i++) replaces |= paths[i] && access(paths[i], F_OK) == 0;
    Words files = {0};
    for (size_t i = 0; replaces && i < names->count; i++) test_list_inputs(names->items[i], settings, &files);
    Failure failure;
    if (!outputs_are_safe(paths, COUNT - 1, &(Inputs){.files = {settings->check_packets}}, &failure) ||
        !outputs_are_safe(paths, COUNT, &(Inputs){.arguments = files.items, .folders = {settings->sandbox}}, &failure))
        usage_error("%s", failure.text);
    words_free(&files);
    for (int i = 0; i < COUNT; i++)
        if (paths[i]) refuse_suite_file(paths[i]);
}

static int run_tests(Words *names, const Settings *settings, Output *output) {
    Run run = {.output = output};
    guard_reports(names, settings);
    if (settings->coverage) file_open(&run.coverage_file, settings->coverage);
    gate_open(&run.gate, settings, names);
    suite_select(names, settings);
    report_open(&run.report, settings, names->count);
    pool_run(names, settings, &(PoolListener){test_ended, show_progress, &run});
    gate_mention_gone(&run.gate, &run.report);
    bool written = report_close(&run.report, run.gate.unknown);
    written &= file_flush(output);
    written &= gate_close(&run.gate, !run.report.counts[VERDICT_UNFINISHED]);
    if (settings->coverage) written &= save_coverage(&run);
    coverage_release(&run.coverage);
    if (pool_is_interrupted()) die_of(pool_interruption()); // so that a shell which runs us in a loop sees it too
    if (!written) return usage_status;
    return run.report.counts[VERDICT_PASSED] == names->count ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    Settings settings = settings_parse(argc, argv);
    Output *output = file_guard_standard_streams();
    Words names = suite_find(settings.paths);
    if (settings.list) suite_select(&names, &settings);
    int status = settings.list ? list_tests(&names, output) : run_tests(&names, &settings, output);
    words_free(&names);
    words_free(&settings.hexsim_options);
    free(settings.sandbox);
    return status;
}
