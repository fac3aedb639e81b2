#include "cli/runner/report.h"

#include "cli/runner/junit.h"
#include "cli/runner/pool.h"
#include "cli/runner/reproduction.h"
#include "cli/values.h"
#include "base/array.h"
#include "base/host_clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"
static const double progress_interval = 0.1;

static void open_junit(Report *report) {
    file_open(&report->junit, report->settings->junit);
    char *path = formatted("%s/hexsim-test.XXXXXX", scratch_parent());
    Failure failure;
    report->cases_descriptor = mkostemp(path, O_CLOEXEC);
    if (report->cases_descriptor < 0) usage_error("cannot create a scratch file in %s: %m", scratch_parent());
    unlink(path);
    free(path);
    if (!output_adopt(&report->cases, report->cases_descriptor, "a scratch file", pool_is_interrupted, &failure))
        usage_error("%s", failure.text);
    setvbuf(report->cases.stream, NULL, _IOFBF, 0);
    report->property_writer = text_writer(&report->properties);
}

void report_open(Report *report, const Settings *settings, size_t planned) {
    const char *terminal = getenv("TERM");
    *report = (Report){.settings = settings, .planned = planned, .start = host_seconds()};
    report->on_terminal = !settings->tap && isatty(STDOUT_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
    if (settings->junit) open_junit(report);
    if (settings->tap) printf("TAP version 13\n1..%zu%s\n", planned, planned ? "" : " # SKIP this shard is empty");
}

static size_t failures(const Report *report) { return report->counts[VERDICT_FAILED] + report->counts[VERDICT_BROKEN]; }

void report_progress(Report *report, const char *running) {
    if (!report->on_terminal || host_seconds() - report->last_progress < progress_interval) return;
    report->last_progress = host_seconds();
    // The terminal is told not to wrap, so that the line can be erased however long it is.
    printf(ERASE_LINE "\033[?7l[%zu/%zu, %zu failed] ", report->done, report->planned, failures(report));
    put_string(running, SYNTAX_NAME, stdout);
    fputs("\033[?7h", stdout);
}

static void print_section(const char *margin, const char *title, Text text) {
    if (!text.size) return;
    printf("%s%s:\n", margin, title);
    for (char *line = text.bytes, *end = line + text.size, *stop; line < end; line = stop + 1) {
        stop = memchr(line, '\n', end - line) ?: end;
        printf("%s  ", margin);
        put_text((Text){line, stop - line}, SYNTAX_LINES, stdout);
        putchar('\n');
    }
}

static void print_details(const Report *report, const Test *test, const char *margin) {
    if (!test_failed(test) && !report->settings->verbose) return;
    if (test->difference.size)
        print_section(margin, "difference", test->difference);
    else if (!test->expected_exactly)
        print_section(margin, "output", test->output);
    print_section(margin, "errors", test->errors);
    if (test->verdict != VERDICT_FAILED) return;
    printf("%sto reproduce:\n%s  ", margin, margin);
    put_reproduction(test, report->settings, stdout);
    putchar('\n');
    if (test->artefacts) print_section(margin, "artefacts", (Text){test->artefacts, strlen(test->artefacts)});
}

static const char *const labels[CASE_RESULTS] = {"PASS ", "FAIL ", "SKIP "};

// As subtests, which come before their test's own line.
static void print_tap_cases(const Cases *cases) {
    if (cases->count) printf("    1..%zu\n", cases->count);
    for (size_t i = 0; i < cases->count; i++) {
        printf("    %sok %zu - ", cases->list[i].result == CASE_FAILED ? "not " : "", i + 1);
        put_string(cases->list[i].name, SYNTAX_TAP_NAME, stdout);
        puts(cases->list[i].result == CASE_SKIPPED ? " # SKIP" : "");
    }
}

static void print_cases(const Report *report, const Cases *cases) {
    for (const Case *one = cases->list; cases->count && one < cases->list + cases->count; one++) {
        if (report->on_terminal && one->result != CASE_FAILED && !report->settings->verbose) continue;
        printf("  %s", labels[one->result]);
        put_string(one->name, SYNTAX_NAME, stdout);
        putchar('\n');
    }
}

static void print_tap(const Report *report, const Test *test) {
    print_tap_cases(&test->cases);
    printf("%sok %zu - ", test_failed(test) ? "not " : "", report->done);
    put_string(test->name, SYNTAX_TAP_NAME, stdout);
    if (test->reason) {
        fputs(test_failed(test) ? "\n# " : " # SKIP ", stdout);
        put_string(test->reason, SYNTAX_NAME, stdout);
    }
    putchar('\n');
    print_details(report, test, "# ");
}

static void print_plain(Report *report, const Test *test) {
    if (report->on_terminal) {
        if (!test_failed(test) && !report->settings->verbose) return;
        fputs(ERASE_LINE, stdout);
        report->last_progress = 0;
    }
    fputs(labels[test_failed(test) ? CASE_FAILED : test->reason ? CASE_SKIPPED : CASE_PASSED], stdout);
    put_string(test->name, SYNTAX_NAME, stdout);
    if (test->reason) {
        fputs(": ", stdout);
        put_string(test->reason, SYNTAX_NAME, stdout);
    }
    printf(" (%.3f s)\n", test->seconds);
    print_cases(report, &test->cases);
    print_details(report, test, "  ");
}

// One that never started has nothing to say.
static void print_interrupted(const Report *report, const Test *test) {
    if (!test->folder) return;
    if (report->on_terminal) fputs(ERASE_LINE, stdout);
    fputs("STOP ", stdout);
    put_string(test->name, SYNTAX_NAME, stdout);
    printf(": %s (%.3f s)\n", test->reason, test->seconds);
    print_section("  ", "errors", test->errors);
}

static void add_remark(Report *report, Remark remark) {
    if (!ARRAY_RESERVE(report->remarks, report->remark_count + 1, &report->remark_room)) out_of_memory();
    report->remarks[report->remark_count++] = remark;
}

void report_notice(Report *report, char *text) { add_remark(report, (Remark){.text = text}); }

static void count_notice(Report *report, const Test *test, const char *text) {
    for (size_t i = 0; i < report->remark_count; i++) {
        Remark *remark = &report->remarks[i];
        if (strcmp(remark->text, text) != 0) continue;
        if (remark->first_test && strcmp(test->name, remark->first_test) < 0) remark->first_test = test->name;
        remark->tests++;
        return;
    }
    add_remark(report, (Remark){allocated(strdup(text)), test->name, 1});
}

void report_test(Report *report, const Test *test) {
    report->done++;
    report->counts[test->verdict]++;
    for (int result = 0; result < CASE_RESULTS; result++) report->case_counts[result] += test->cases.results[result];
    for (size_t i = 0; i < test->notices.count && test->verdict == VERDICT_PASSED; i++)
        count_notice(report, test, test->notices.items[i]);
    if (report->cases.stream) {
        junit_put_test(test, report->settings, lseek(report->cases_descriptor, 0, SEEK_CUR), report->junit_counts,
                       report->cases.stream);
        junit_put_property(test, report->property_writer);
    }
    if (report->settings->tap)
        print_tap(report, test);
    else if (test->verdict == VERDICT_UNFINISHED)
        print_interrupted(report, test);
    else
        print_plain(report, test);
}

static void print_remark(const Report *report, const Remark *remark) {
    fputs(report->settings->tap ? "# NOTE " : "NOTE ", stdout);
    if (remark->first_test) {
        put_string(remark->first_test, SYNTAX_NAME, stdout);
        if (remark->tests > 1) printf(" and %zu more", remark->tests - 1);
        fputs(": ", stdout);
    }
    put_string(remark->text, SYNTAX_LINES, stdout);
    putchar('\n');
}

static bool write_junit(Report *report) {
    Output *junit = &report->junit;
    output_close(&report->cases, true, &(Failure){0});
    fclose(report->property_writer);
    if (report->cases.error)
        junit->error = report->cases.error;
    else if (!junit_put_suite(report->junit_counts, host_seconds() - report->start, report->properties,
                              report->cases_descriptor, junit->stream))
        junit->error = errno;
    close(report->cases_descriptor);
    free(report->properties.bytes);
    return file_close(junit);
}

bool report_close(Report *report, size_t unchecked_counts) {
    size_t unfinished = report->counts[VERDICT_UNFINISHED], notices = report->remark_count;
    if (report->on_terminal) fputs(ERASE_LINE, stdout);
    for (size_t i = 0; i < notices; i++) {
        print_remark(report, &report->remarks[i]);
        free(report->remarks[i].text);
    }
    free(report->remarks);
    const size_t *cases = report->case_counts;
    if (cases[CASE_PASSED] || cases[CASE_FAILED] || cases[CASE_SKIPPED])
        printf("%scases: %zu passed, %zu failed, %zu skipped\n", report->settings->tap ? "# " : "", cases[CASE_PASSED],
               cases[CASE_FAILED], cases[CASE_SKIPPED]);
    if (report->settings->tap) fputs(unfinished ? "Bail out! " : "# ", stdout);
    printf("%zu passed, %zu failed", report->counts[VERDICT_PASSED], failures(report));
    if (report->counts[VERDICT_SKIPPED]) printf(", %zu skipped", report->counts[VERDICT_SKIPPED]);
    if (unfinished) printf(", %zu interrupted or not run", unfinished);
    if (unchecked_counts) printf(", %zu without a saved packet count", unchecked_counts);
    if (notices) printf(", %zu notice%s", notices, notices > 1 ? "s" : "");
    printf(" (%.2f s)\n", host_seconds() - report->start);
    fflush(stdout); // the report may go there too
    return !report->junit.stream || write_junit(report);
}
