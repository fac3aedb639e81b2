#include "cli/runner/junit.h"

#include "cli/runner/reproduction.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROOM_FOR_OUTPUT = 20 << 20 }; // GitLab ignores a report of 30 MB

// Many readers show this element alone, so it has all that explains the failure. A test that did not run is not
// "skipped", which they would show in green.
static void put_verdict(const Test *test, const Settings *settings, bool brief, FILE *out) {
    const char *element = test->verdict == VERDICT_FAILED    ? "failure"
                          : test->verdict == VERDICT_SKIPPED ? "skipped"
                                                             : "error";
    fprintf(out, "      <%s message=\"", element);
    put_string(test->reason, SYNTAX_XML_NAME, out);
    fputs("\">", out);
    put_string(test->reason, SYNTAX_XML, out);
    fputc('\n', out);
    if (test->verdict == VERDICT_FAILED) {
        Text command;
        FILE *writer = text_writer(&command);
        put_reproduction(test, settings, writer);
        fclose(writer);
        if (brief) fputs("[its output is left out, since the report has reached its limit in size]\n", out);
        if (!brief) put_text(test->difference, SYNTAX_XML, out);
        if (!brief) put_text(test->errors, SYNTAX_XML, out);
        fputs("\nTo reproduce:\n", out);
        put_text(command, SYNTAX_XML, out);
        free(command.bytes);
    }
    fprintf(out, "</%s>\n", element);
}

static void put_stream(const char *element, Text text, FILE *out) {
    if (!text.size) return;
    fprintf(out, "      <%s>", element);
    put_text(text, SYNTAX_XML, out);
    fprintf(out, "</%s>\n", element);
}

static void put_case(const Test *test, const char *class_name, const Settings *settings, bool brief, FILE *out) {
    fputs("    <testcase classname=\"", out);
    put_string(class_name, SYNTAX_XML_NAME, out);
    fputs("\" name=\"", out);
    put_string(test->name, SYNTAX_XML_NAME, out);
    fprintf(out, "\" time=\"%.3f\">\n", test->seconds);
    if (test->reason) put_verdict(test, settings, brief, out);
    if (!brief && (test->reason || settings->verbose)) {
        put_stream("system-out", test->output, out);
        put_stream("system-err", test->errors, out);
    }
    fputs("    </testcase>\n", out);
}

// A case is written as its test with another name, verdict and output. The last to fail has the program's errors, since
// a crash comes last.
static Test as_test(const Test *test, const Case *one, bool has_errors) {
    Test view = *test;
    view.name = one->name;
    view.seconds = one->seconds;
    view.verdict = (Verdict[]){VERDICT_PASSED, VERDICT_FAILED, VERDICT_SKIPPED}[one->result];
    view.reason = (char *[]){NULL, has_errors ? test->reason : "the case failed", "the case is skipped"}[one->result];
    view.output = (Text){0};
    view.difference = (Text){one->output, one->output ? strlen(one->output) : 0};
    if (one->result == CASE_SKIPPED) view.output = view.difference;
    if (!has_errors) view.errors = (Text){0};
    return view;
}

void junit_put_test(const Test *test, const Settings *settings, size_t size_so_far, size_t counts[VERDICT_COUNT],
                    FILE *out) {
    bool brief = size_so_far > ROOM_FOR_OUTPUT;
    const Cases *cases = &test->cases;
    const Case *last_failure = NULL;
    for (size_t i = 0; i < cases->count; i++)
        if (cases->list[i].result == CASE_FAILED) last_failure = &cases->list[i];
    for (size_t i = 0; i < cases->count; i++) {
        Test view = as_test(test, &cases->list[i], &cases->list[i] == last_failure);
        put_case(&view, test->name, settings, brief, out);
        counts[view.verdict]++;
    }
    bool cases_tell_all =
        test_failed(test) ? last_failure && test->verdict == VERDICT_FAILED && !test->difference.size : cases->count;
    if (cases_tell_all) return;
    put_case(test, "hexsim", settings, brief, out);
    counts[test->verdict]++;
}

// The schema of Jenkins's xUnit plug-in allows properties in a suite, but not in a case.
void junit_put_property(const Test *test, FILE *out) {
    if (!test->totals.packets) return;
    fputs("      <property name=\"packets:", out);
    put_string(test->name, SYNTAX_XML_NAME, out);
    fprintf(out, "\" value=\"%" PRIu64 "\"/>\n", test->totals.packets);
}

bool junit_put_suite(const size_t counts[VERDICT_COUNT], double seconds, Text properties, int cases, FILE *out) {
    size_t total = 0;
    for (int verdict = 0; verdict < VERDICT_COUNT; verdict++) total += counts[verdict];
    fprintf(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        "  <testsuite name=\"hexsim\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\">\n",
        total, counts[VERDICT_FAILED], counts[VERDICT_BROKEN] + counts[VERDICT_UNFINISHED], counts[VERDICT_SKIPPED],
        seconds);
    if (properties.size) fprintf(out, "    <properties>\n%s    </properties>\n", properties.bytes);
    char block[BUFSIZ];
    ssize_t size;
    for (off_t at = 0; (size = pread(cases, block, sizeof block, at)) > 0; at += size) fwrite(block, 1, size, out);
    fputs("  </testsuite>\n</testsuites>\n", out);
    return size == 0;
}
