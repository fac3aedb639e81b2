// The commands that set and manage breakpoints and watchpoints.
#include "debugger/commands/commands.h"

#include "debugger/control/source.h"
#include "sim/core/symbolizer.h"
#include "base/allocate.h"

#include <inttypes.h>

void show_point_name(const Point *point, FILE *out) {
    static const char *const names[] = {"Breakpoint", "Watchpoint", "Read watchpoint", "Write watchpoint",
                                        "Access watchpoint"};
    fprintf(out, "%s %u", point->temporary ? "Temporary breakpoint" : names[point->kind], point->number);
}

static void show_definition(const Session *session, const Point *point) {
    show_point_name(point, session->out);
    if (point->kind != POINT_BREAK)
        fprintf(session->out, ": %s",
                point->text ?: place_value(session->machine, point->watched.location.offset).text);
    for (unsigned i = 0; i < point->address_count; i++)
        fprintf(session->out, "%s %s", i ? " and" : ":", place_code(session->machine, point->addresses[i]).text);
    if (point->condition) fprintf(session->out, " if %s", point->condition);
    if (point->disabled) fputs(", disabled", session->out);
    if (point->hits) fprintf(session->out, ", hit %" PRIu64 " time%s", point->hits, point->hits == 1 ? "" : "s");
    fputc('\n', session->out);
}

// Cuts the text before "if", and gives what follows that, or NULL.
static char *split_condition(char *text) {
    for (char *at = text; (at = strstr(at, "if")); at += 2) {
        if ((at > text && at[-1] != ' ') || !strchr(" (", at[2])) continue;
        char *end = at;
        while (end > text && end[-1] == ' ') end--;
        *end = '\0';
        return (char *)skip_blanks(at + 2);
    }
    return NULL;
}

static bool check_condition(Session *session, const Point *point, const char *condition) {
    Scope scope = session_scope(session);
    uint64_t ignored;
    scope.dry = true;
    if (point->kind == POINT_BREAK) scope.pc = point->addresses[0];
    return !condition || expression_number(&scope, condition, &ignored) || complain(session, "%s", scope.error);
}

static bool find_place(Session *session, Point *point) {
    Scope scope = session_scope(session);
    point->address_count =
        code_addresses(&scope, *point->text ? point->text : "*$pc", point->addresses, MAX_POINT_ADDRESSES);
    return point->address_count || complain(session, "%s", scope.error);
}

static bool find_watched(Session *session, Point *point) {
    Scope scope = session_scope(session);
    if (!expression_value(&scope, point->text, &point->watched)) return complain(session, "%s", scope.error);
    Location location = point->watched.location;
    point->thread = session_thread(session)->number;
    if (!location.space)
        return complain(session, "That is a value, and no register or memory. To watch an address: watch *(%s)",
                        point->text);
    if (location.size == 0 || location.size > MAX_WATCHED_BYTES)
        return complain(session, "A watchpoint covers from 1 byte to %d MB.", MAX_WATCHED_BYTES >> 20);
    if (location.space == SPACE_REGISTERS && location.reg >= REG_SYSTEM && point->kind != POINT_CHANGE)
        return complain(session, "A system register can only be watched for changes, with watch.");
    return true;
}

static bool add_point(Session *session, const char *text, Point model) {
    char *words = allocated(strdup(text));
    model.text = words;
    model.condition = split_condition(words);
    bool valid = (model.kind == POINT_BREAK ? find_place : find_watched)(session, &model) &&
                 check_condition(session, &model, model.condition);
    const Point *point = valid ? points_add(&session->control->points, &model) : NULL;
    if (point) show_definition(session, point);
    if (valid && !point) complain(session, "The host has no memory to watch that.");
    free(words);
    return point;
}

bool command_break(Session *session, const char *text) {
    return add_point(session, text, (Point){.kind = POINT_BREAK});
}
bool command_watch(Session *session, const char *text) {
    return add_point(session, text, (Point){.kind = POINT_CHANGE});
}
bool command_rwatch(Session *session, const char *text) {
    return add_point(session, text, (Point){.kind = POINT_READ});
}
bool command_awatch(Session *session, const char *text) {
    return add_point(session, text, (Point){.kind = POINT_ACCESS});
}

bool command_tbreak(Session *session, const char *text) {
    return add_point(session, text, (Point){.kind = POINT_BREAK, .temporary = true});
}

// Moves *text past the number.
static Point *take_point(Session *session, const char **text) {
    char *end;
    size_t length = strcspn(*text, " \t");
    unsigned long number = strtoul(*text, &end, 10);
    Point *point = end == *text + length ? session->control->points.first : NULL;
    while (point && point->number != number) point = point->next;
    if (!point)
        complain(session, "No breakpoint or watchpoint has the number %.*s. Try: info breakpoints", (int)length, *text);
    *text = skip_blanks(*text + length);
    return point;
}

bool command_condition(Session *session, const char *text) {
    Point *point = take_point(session, &text);
    if (!point || !check_condition(session, point, *text ? text : NULL)) return false;
    point_set_condition(point, *text ? text : NULL);
    show_definition(session, point);
    return true;
}

// Does nothing unless all the numbers are good.
static bool for_points(Session *session, const char *text, void (*apply)(Points *points, Point *point)) {
    Points *points = &session->control->points;
    for (const char *rest = text; *rest;)
        if (!take_point(session, &rest)) return false;
    for (Point *point = points->first, *next; point; point = next) {
        bool chosen = !*text;
        next = point->next;
        for (char *rest = (char *)text; *rest;) chosen |= strtoul(rest, &rest, 10) == point->number;
        if (chosen) apply(points, point);
    }
    return true;
}

static void enable(Points *points, Point *point) { points_enable(points, point, true); }
static void disable(Points *points, Point *point) { points_enable(points, point, false); }

bool command_delete(Session *session, const char *text) { return for_points(session, text, points_remove); }
bool command_enable(Session *session, const char *text) { return for_points(session, text, enable); }
bool command_disable(Session *session, const char *text) { return for_points(session, text, disable); }

bool command_info_breakpoints(Session *session, const char *text) {
    (void)text;
    if (!session->control->points.first) fputs("No breakpoints or watchpoints.\n", session->out);
    for (const Point *point = session->control->points.first; point; point = point->next)
        show_definition(session, point);
    return true;
}
