#include "cli/runner/cases.h"

#include "base/array.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_CASES = 100000, MAX_OUTPUTS = 1000 };

typedef struct CaseReader {
    char line[CASE_LINE_BYTES], output[CASE_OUTPUT_BYTES];
    size_t line_size, output_size;
    char *running;   // GoogleTest's case, or NULL
    bool wants_rest; // TAP's diagnostics follow the last case, which failed
    bool has_version, has_plan, plan_came_first, has_lines;
    size_t planned;
} CaseReader;

static const char *after(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

static size_t total(const Cases *cases) {
    return cases->results[CASE_PASSED] + cases->results[CASE_FAILED] + cases->results[CASE_SKIPPED];
}

static void keep_output(CaseReader *reader, const char *line, size_t size) {
    size_t room = sizeof reader->output - reader->output_size;
    if (!room) return;
    size = MIN(size, room - 1);
    memcpy(reader->output + reader->output_size, line, size);
    reader->output_size += size;
    reader->output[reader->output_size++] = '\n';
}

// Gives what has been kept to the last case.
static void attach_output(Cases *cases) {
    CaseReader *reader = cases->reader;
    Case *last = cases->count && cases->count == total(cases) ? &cases->list[cases->count - 1] : NULL;
    if (last && last->result != CASE_PASSED && cases->results[last->result] <= MAX_OUTPUTS && !last->output)
        last->output = allocated(strndup(reader->output, reader->output_size));
    reader->output_size = 0;
}

// Takes over the name.
static void add_case(Cases *cases, char *name, CaseResult result, double seconds) {
    cases->results[result]++;
    if (cases->count == MAX_CASES) {
        free(name);
        return;
    }
    if (!ARRAY_RESERVE(cases->list, cases->count + 1, &cases->room)) out_of_memory();
    cases->list[cases->count++] = (Case){name, result, seconds, NULL};
}

// GoogleTest.

static void end_running_case(Cases *cases, CaseResult result, double seconds) {
    add_case(cases, cases->reader->running, result, seconds);
    cases->reader->running = NULL;
    attach_output(cases);
}

// A mark follows the case's own output on one line, if that lacks a newline.
static void read_googletest(Cases *cases, const char *line) {
    static const char *const marks[CASE_RESULTS] = {"[       OK ] ", "[  FAILED  ] ", "[  SKIPPED ] "};
    static const char start[] = "[ RUN      ] ";
    CaseReader *reader = cases->reader;
    if (!reader->running) {
        const char *run = strstr(line, start), *disabled = after(line, "[ DISABLED ] ");
        if (run) reader->running = allocated(strdup(run + strlen(start)));
        if (disabled) add_case(cases, allocated(strdup(disabled)), CASE_SKIPPED, 0);
        return;
    }
    for (CaseResult result = 0; result < CASE_RESULTS; result++) {
        const char *mark = strstr(line, marks[result]);
        const char *rest = mark ? after(mark + strlen(marks[result]), reader->running) : NULL;
        if (!rest || (*rest && *rest != ' ' && *rest != ',')) continue;
        if (mark > line) keep_output(reader, line, mark - line);
        const char *time = strrchr(rest, '(');
        end_running_case(cases, result, time && strstr(time, " ms)") ? (double)strtoul(time + 1, NULL, 10) / 1000 : 0);
        return;
    }
    keep_output(reader, line, strlen(line));
}

// TAP.

static void note_problem(Cases *cases, char *problem) {
    if (cases->problem)
        free(problem);
    else
        cases->problem = problem;
}

static void read_test_point(Cases *cases, const char *text, bool ok) {
    attach_output(cases);
    char *rest;
    size_t number = strtoul(text, &rest, 10);
    if (rest == text) number = total(cases) + 1;
    if (number != total(cases) + 1)
        note_problem(cases, formatted("its case %zu has the number %zu", total(cases) + 1, number));
    text = rest + strspn(rest, " \t");
    if (after(text, "- ")) text += 2;
    const char *end = text;
    while (*end && *end != '#') end += end[0] == '\\' && end[1] ? 2 : 1;
    const char *directive = *end ? end + 1 + strspn(end + 1, " \t") : end;
    bool skipped = !strncasecmp(directive, "skip", 4), to_do = !strncasecmp(directive, "todo", 4);
    if (!skipped && !to_do) end = strchr(end, '\0');
    while (end > text && isblank((unsigned char)end[-1])) end--;
    CaseResult result = ok ? (skipped ? CASE_SKIPPED : CASE_PASSED) : to_do ? CASE_SKIPPED : CASE_FAILED;
    add_case(cases, formatted("%zu%s%.*s", number, end > text ? " " : "", (int)(end - text), text), result, 0);
    if (result == CASE_SKIPPED) keep_output(cases->reader, directive, strlen(directive));
    cases->reader->wants_rest = result == CASE_FAILED;
}

static void read_tap(Cases *cases, const char *line) {
    CaseReader *reader = cases->reader;
    const char *ok = after(line, "ok"), *point = ok ?: after(line, "not ok"), *plan = after(line, "1..");
    if (point && (!*point || *point == ' ')) {
        read_test_point(cases, point, ok);
    } else if (plan && isdigit((unsigned char)*plan)) {
        char *rest;
        size_t planned = strtoul(plan, &rest, 10);
        rest += strspn(rest, " \t");
        if (*rest && *rest != '#') return;
        reader->has_plan = true;
        reader->plan_came_first = !reader->has_lines;
        reader->has_version |= !planned && *rest; // "1..0 # SKIP" can be nothing else
        reader->planned = planned;
    } else if (after(line, "TAP version ")) {
        reader->has_version = true;
    } else if (after(line, "Bail out!")) {
        note_problem(cases, formatted("%s", line));
    } else if (reader->wants_rest) {
        keep_output(reader, line, strlen(line));
    }
}

static void finish_tap(Cases *cases, bool expected) {
    const CaseReader *reader = cases->reader;
    attach_output(cases);
    cases->is_tap = expected || reader->has_version || (reader->has_plan && (total(cases) || reader->plan_came_first));
    if (!reader->has_plan && (!expected || !total(cases))) note_problem(cases, formatted("its TAP has no plan"));
    if (reader->has_plan && reader->planned != total(cases))
        note_problem(cases, formatted("it planned %zu cases and ran %zu", reader->planned, total(cases)));
}

// Lines.

static void remove_colours(char *line) {
    for (char *escape = line; (escape = strstr(escape, "\033["));) {
        const char *end = escape + 2 + strspn(escape + 2, "0123456789;");
        end += *end == 'm';
        memmove(escape, end, strlen(end) + 1);
    }
}

static void forget_cases(Cases *cases) {
    for (size_t i = 0; i < cases->count; i++) free(cases->list[i].name), free(cases->list[i].output);
    free(cases->list);
    free(cases->problem);
    *cases = (Cases){.reader = cases->reader};
}

static void end_line(Cases *cases) {
    CaseReader *reader = cases->reader;
    char *line = reader->line;
    line[reader->line_size - (reader->line_size && line[reader->line_size - 1] == '\r')] = '\0';
    reader->line_size = 0;
    remove_colours(line);
    if (!cases->is_googletest && !reader->has_plan && strstr(line, "[==========] Running ")) {
        forget_cases(cases);
        cases->is_googletest = true;
        reader->output_size = 0;
    }
    (cases->is_googletest ? read_googletest : read_tap)(cases, line);
    reader->has_lines = true;
}

// Of a long line it keeps both ends, since GoogleTest's mark may be at the last.
static void extend_line(CaseReader *reader, const char *bytes, size_t size) {
    enum { ROOM = CASE_LINE_BYTES - 1, QUARTER = CASE_LINE_BYTES / 4 };
    while (size) {
        if (reader->line_size == ROOM) {
            memmove(reader->line + QUARTER, reader->line + ROOM - QUARTER, QUARTER);
            reader->line_size = QUARTER + QUARTER;
        }
        size_t part = MIN(size, ROOM - reader->line_size);
        for (size_t i = 0; i < part; i++) reader->line[reader->line_size++] = (char)(bytes[i] ?: ' ');
        bytes += part;
        size -= part;
    }
}

static void start_reading(Cases *cases) {
    if (!cases->reader) cases->reader = allocated(calloc(1, sizeof(CaseReader)));
}

void cases_read(Cases *cases, const char *bytes, size_t size) {
    start_reading(cases);
    for (const char *end = bytes + size, *stop; bytes < end; bytes = stop + 1) {
        stop = memchr(bytes, '\n', end - bytes) ?: end;
        extend_line(cases->reader, bytes, stop - bytes);
        if (stop == end) return;
        end_line(cases);
    }
}

void cases_finish(Cases *cases, bool expected) {
    static const char unfinished[] = "the program ended within this case";
    start_reading(cases);
    CaseReader *reader = cases->reader;
    if (reader->line_size) end_line(cases);
    if (reader->running) {
        keep_output(reader, unfinished, strlen(unfinished));
        end_running_case(cases, CASE_FAILED, 0);
    }
    if (!cases->is_googletest) finish_tap(cases, expected);
    if (!cases->is_googletest && !cases->is_tap) forget_cases(cases);
}

void cases_release(Cases *cases) {
    forget_cases(cases);
    if (cases->reader) free(cases->reader->running);
    free(cases->reader);
    cases->reader = NULL;
}

char *cases_complaint(const Cases *cases) {
    if (cases->results[CASE_FAILED])
        return formatted("%zu of %zu cases failed", cases->results[CASE_FAILED], total(cases));
    return cases->problem ? formatted("%s", cases->problem) : NULL;
}

bool cases_all_skipped(const Cases *cases) {
    return cases->results[CASE_SKIPPED] == total(cases) && (cases->is_tap || total(cases));
}
