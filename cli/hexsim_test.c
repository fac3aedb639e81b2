// The hexsim-test command.
#include "cli/runner/gate.h"
#include "cli/runner/output.h"
#include "cli/runner/pool.h"
#include "cli/runner/report.h"
#include "cli/runner/suite.h"
#include "cli/values.h"
#include "sim/observers/coverage.h"

#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

const int usage_status = FAILURE_SIMULATOR;

typedef struct Run {
    Gate gate;
    Report report;
    Coverage coverage;
} Run;

static void test_ended(void *context, Test *test, const char *coverage) {
    Run *run = context;
    Failure failure;
    // A test that was killed, or never loaded, leaves no file.
    if (coverage && access(coverage, F_OK) == 0 && !coverage_merge_file(&run->coverage, coverage, &failure))
        test_condemn(test, VERDICT_FAILED, formatted("cannot add its coverage: %s", failure.text));
    gate_judge(&run->gate, test);
    report_test(&run->report, test);
}

static void show_progress(void *context, const char *name) { report_progress(&((Run *)context)->report, name); }

static void write_coverage(void *coverage, FILE *out) { coverage_write(coverage, out); }

static int list_tests(const Words *names) {
    for (size_t i = 0; i < names->count; i++) {
        put_string(names->items[i], SYNTAX_NAME, stdout);
        putchar('\n');
    }
    return fflush(stdout) == 0 ? EXIT_SUCCESS : usage_status;
}

// So that a shell which runs us in a loop sees the interruption too.
static void die_of(int number) {
    sigset_t none;
    sigemptyset(&none);
    raise(number);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static int run_tests(Words *names, const Settings *settings) {
    Run run = {0};
    if (settings->coverage) output_check(settings->coverage);
    gate_open(&run.gate, settings, names);
    suite_select(names, settings);
    report_open(&run.report, settings, names->count);
    int interruption = pool_run(names, settings, &(PoolListener){test_ended, show_progress, &run});
    bool written = report_close(&run.report, run.gate.unknown);
    written &= gate_close(&run.gate);
    if (settings->coverage) written &= output_write(settings->coverage, write_coverage, &run.coverage);
    coverage_release(&run.coverage);
    if (interruption) die_of(interruption);
    if (!written) return usage_status;
    return run.report.counts[VERDICT_PASSED] == names->count ? EXIT_SUCCESS : EXIT_FAILURE;
}

// Otherwise our own files would take the numbers of the standard streams.
static void fill_standard_streams(void) {
    int descriptor;
    do descriptor = open("/dev/null", O_RDWR);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    close(descriptor);
}

int main(int argc, char **argv) {
    fill_standard_streams();
    setlocale(LC_CTYPE, "C.UTF-8");
    Settings settings = settings_parse(argc, argv);
    Words names = suite_find(settings.paths);
    if (settings.list) suite_select(&names, &settings);
    int status = settings.list ? list_tests(&names) : run_tests(&names, &settings);
    words_free(&names);
    words_free(&settings.hexsim_options);
    return status;
}
