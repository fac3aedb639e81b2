#include "cli/runner/verdict.h"

#include "cli/run.h"
#include "cli/runner/compare.h"
#include "cli/runner/listed_test.h"

#include <sys/wait.h>

enum { MATCHED_MEBIBYTES = 64 };

size_t bytes_to_judge(const Test *test) {
    return listing_matches_output(test->listing) ? MATCHED_MEBIBYTES << 20 : bytes_to_compare(test);
}

static void fail_test(Test *test, char *reason) {
    if (reason) test_condemn(test, VERDICT_FAILED, reason);
}

// Status 128+N asks for signal N, but only if the guest dies of it. Meson takes a crash for an expected failure.
static char *judge_death(const Test *test, Ending ending) {
    int number = WTERMSIG(ending.status);
    const Listing *listing = test->listing;
    const char *name = sigabbrev_np(number) ?: "RT";
    if (ending.halt.signal != number && !test->on_host)
        return formatted("its process was ended by signal %d (%s)", number, strsignal(number));
    if (listing && listing->from_meson && listing->will_fail && !listing->speaks_tap) return NULL;
    if (test->expected_status == EXIT_SIGNAL + number) return NULL;
    return formatted("killed by SIG%s: status %d, expected %d", name, EXIT_SIGNAL + number, test->expected_status);
}

static void judge_listed(Test *test, int status, const Capture *output) {
    Text text = listing_matches_output(test->listing) ? capture_head(output) : (Text){0};
    if (text.bytes && text.size < output->total)
        fail_test(test, formatted("it printed more than the %d MiB that can be matched", MATCHED_MEBIBYTES));
    listed_judge(test, status, text);
    free(text.bytes);
}

static void judge_exit(Test *test, Ending ending, const Capture *output) {
    int status = WEXITSTATUS(ending.status), expected = test->expected_status;
    bool is_own = test->on_host || ending.halt.kind == HALT_EXITED;
    if (test->listing && (is_own || status < FAILURE_LIMIT || status > FAILURE_NOT_FOUND))
        judge_listed(test, status, output);
    else if (status != expected && status == test->skip_status && is_own)
        test_condemn(test, VERDICT_SKIPPED, formatted("exit status %d", status));
    else if (status != expected)
        fail_test(test, formatted("exit status %d, expected %d", status, expected));
    else if (status >= FAILURE_SIMULATOR && status <= FAILURE_NOT_FOUND && !is_own)
        fail_test(test, formatted("exit status %d is the simulator's, which could not run it", status));
}

// As gtest_discover_tests makes them. Such a test goes by its name in the list.
static bool is_one_case(const Test *test) {
    if (!test->listing || !test->cases.is_googletest || test->cases.count != 1) return false;
    char *filter = formatted("--gtest_filter=%s", test->cases.list[0].name);
    bool found = words_contain(&test->command, filter);
    free(filter);
    return found;
}

// A list, a status file or an expected output has the last word, and the cases must then not contradict it.
static void judge_cases(Test *test) {
    Cases *cases = &test->cases;
    const Listing *listing = test->listing;
    bool failure_expected = listing ? listing->will_fail : test->expected_status != 0;
    char *complaint = cases_complaint(cases);
    if (!listing && !failure_expected && !test->expected.bytes) {
        fail_test(test, complaint);
        if (cases_all_skipped(cases)) test_condemn(test, VERDICT_SKIPPED, formatted("all its cases are skipped"));
        return;
    }
    bool contradicts = complaint && !test_failed(test);
    if (contradicts && listing && !failure_expected)
        words_take(&test->notices, formatted("its list lets it pass, though %s", complaint));
    if (contradicts || is_one_case(test)) cases_release(cases);
    free(complaint);
}

void judge(Test *test, Ending ending, const Capture *output, const char *spare_path) {
    int status = ending.status;
    cases_finish(&test->cases, test->listing && test->listing->speaks_tap);
    if (ending.findings->count) // whatever the test expects, since its status then is the checker's
        fail_test(test, formatted("%s%s", ending.findings->first, ending.findings->count > 1 ? ", and more" : ""));
    else if (WIFSIGNALED(status) ? ending.killed
                                 : WEXITSTATUS(status) == EXIT_LIMIT && test->seconds >= ending.time_limit)
        fail_test(test, formatted("timed out after %g s", ending.time_limit));
    else if (WIFSIGNALED(status))
        fail_test(test, judge_death(test, ending));
    else
        judge_exit(test, ending, output);
    if (test->expected.bytes && test->verdict <= VERDICT_FAILED) compare_output(test, output, spare_path);
    judge_cases(test);
}
