// The commands that set and manage breakpoints and watchpoints.
#include "debugger/commands/commands.h"

#include "debugger/commands/printing.h"
#include "debugger/commands/stop_reports.h"
#include "debugger/values/linespec.h"
#include "sim/core/symbolizer.h"
#include "base/allocate.h"

#include <inttypes.h>

static void show_definition(const Session *session, const Breakpoint *breakpoint) {
    show_breakpoint_name(breakpoint, session->out);
    if (breakpoint->kind >= CATCH_EXCEPTION) fprintf(session->out, ": %s", breakpoint->text);
    if (is_watchpoint(breakpoint))
        fprintf(session->out, ": %s",
                breakpoint->text ?: place_value(session->machine, breakpoint->watched.location.offset).text);
    for (unsigned i = 0; i < breakpoint->places.count; i++)
        fprintf(session->out, "%s %s", i ? " and" : ":",
                place_code(session->machine, breakpoint->places.addresses[i]).text);
    if (breakpoint->condition) fprintf(session->out, " if %s", breakpoint->condition);
    if (breakpoint->disabled) fputs(", disabled", session->out);
    if (breakpoint->hits)
        fprintf(session->out, ", hit %" PRIu64 " time%s", breakpoint->hits, breakpoint->hits == 1 ? "" : "s");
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

static bool check_condition(Session *session, const Breakpoint *breakpoint, const char *condition) {
    Scope scope = session_scope(session);
    uint64_t ignored;
    scope.dry = true;
    scope.frame = stack_innermost(scope.cpu); // in which it will be evaluated
    if (breakpoint->kind == BREAK_AT_CODE) {
        scope.frame.real.pc = breakpoint->places.addresses[0];
        scope.frame.inlined = breakpoint->places.levels[0];
    }
    return !condition || expression_number(&scope, condition, &ignored) || complain(session, "%s", scope.error);
}

static bool find_place(Session *session, Breakpoint *breakpoint) {
    Scope scope = session_scope(session);
    breakpoint->places = (CodePlaces){1, {scope.frame.real.resume}, {0}};
    return !*breakpoint->text || linespec_places(&scope, breakpoint->text, AFTER_PROLOGUES, &breakpoint->places) ||
           complain(session, "%s", scope.error);
}

static bool find_watched(Session *session, Breakpoint *breakpoint) {
    Scope scope = session_scope(session);
    if (!expression_value(&scope, breakpoint->text, &breakpoint->watched)) return complain(session, "%s", scope.error);
    Location location = breakpoint->watched.location;
    breakpoint->thread = session_thread(session)->number;
    if (is_in_pieces(&breakpoint->watched)) return complain(session, NOT_IN_ONE_PLACE);
    if (!location.space)
        return complain(session, "That is a value, and no register or memory. To watch an address: watch *(%s)",
                        breakpoint->text);
    if (location.size == 0 || location.size > MAX_WATCHED_BYTES)
        return complain(session, "A watchpoint covers from 1 byte to %d MB.", MAX_WATCHED_BYTES >> 20);
    if (location.space == SPACE_REGISTERS && location.reg >= REG_SYSTEM && breakpoint->kind != WATCH_CHANGE)
        return complain(session, "A system register can only be watched for changes, with watch.");
    return true;
}

// "exception" or "interrupt", and perhaps a number.
static bool find_event(Session *session, Breakpoint *breakpoint) {
    const char *text = skip_blanks(breakpoint->text + strcspn(breakpoint->text, " \t"));
    unsigned last = breakpoint->kind == CATCH_INTERRUPT ? 31 : SSR_CAUSE;
    uint64_t number = 0;
    if (!session_thread(session)->cpu.system)
        return complain(session, "Only a standalone program takes those, and this one is for Linux.");
    if (*text && !evaluate_number(session, text, &number)) return false;
    breakpoint->event = *text ? (int)number : -1;
    return number <= last || complain(session, "The numbers go from 0 to %u.", last);
}

static bool add_breakpoint(Session *session, const char *text, Breakpoint model) {
    char *words = allocated(strdup(text));
    model.text = words;
    model.condition = split_condition(words);
    bool valid = (model.kind == BREAK_AT_CODE ? find_place
                  : is_watchpoint(&model)     ? find_watched
                                              : find_event)(session, &model) &&
                 check_condition(session, &model, model.condition);
    const Breakpoint *breakpoint = valid ? breakpoints_add(&session->control->breakpoints, &model) : NULL;
    if (breakpoint) show_definition(session, breakpoint);
    if (valid && !breakpoint) complain(session, "The host has no memory to watch that.");
    free(words);
    return breakpoint;
}

bool command_break(Session *session, const char *text) {
    return add_breakpoint(session, text, (Breakpoint){.kind = BREAK_AT_CODE});
}
bool command_watch(Session *session, const char *text) {
    return add_breakpoint(session, text, (Breakpoint){.kind = WATCH_CHANGE});
}
bool command_rwatch(Session *session, const char *text) {
    return add_breakpoint(session, text, (Breakpoint){.kind = WATCH_READ});
}
bool command_awatch(Session *session, const char *text) {
    return add_breakpoint(session, text, (Breakpoint){.kind = WATCH_ACCESS});
}

bool command_tbreak(Session *session, const char *text) {
    return add_breakpoint(session, text, (Breakpoint){.kind = BREAK_AT_CODE, .temporary = true});
}

static bool starts_with_word(const char *text, const char *word) {
    return strcspn(text, " \t") == strlen(word) && !strncmp(text, word, strlen(word));
}

bool command_catch(Session *session, const char *text) {
    if (starts_with_word(text, "exception"))
        return add_breakpoint(session, text, (Breakpoint){.kind = CATCH_EXCEPTION});
    if (starts_with_word(text, "interrupt"))
        return add_breakpoint(session, text, (Breakpoint){.kind = CATCH_INTERRUPT});
    const char *function = !strcmp(text, "throw") ? "__cxa_throw" : !strcmp(text, "catch") ? "__cxa_begin_catch" : NULL;
    if (!function) return complain(session, "Usage: catch throw|catch|exception [CAUSE]|interrupt [N]");
    for (unsigned i = 0; i < session->machine->image_count; i++)
        if (symbol_named(session->machine->images[i], function)) return command_break(session, function);
    return complain(session, "The program has no %s, so it uses no exceptions or has lost its symbols.", function);
}

// Moves *text past the number.
static Breakpoint *take_breakpoint(Session *session, const char **text) {
    char *end;
    size_t length = strcspn(*text, " \t");
    unsigned long number = strtoul(*text, &end, 10);
    Breakpoint *breakpoint = end == *text + length ? session->control->breakpoints.first : NULL;
    while (breakpoint && breakpoint->number != number) breakpoint = breakpoint->next;
    if (!breakpoint)
        complain(session, "No breakpoint or watchpoint has the number %.*s. Try: info breakpoints", (int)length, *text);
    *text = skip_blanks(*text + length);
    return breakpoint;
}

bool command_condition(Session *session, const char *text) {
    Breakpoint *breakpoint = take_breakpoint(session, &text);
    if (!breakpoint || !check_condition(session, breakpoint, *text ? text : NULL)) return false;
    breakpoint_set_condition(breakpoint, *text ? text : NULL);
    show_definition(session, breakpoint);
    return true;
}

// Does nothing unless all the numbers are good.
static bool for_breakpoints(Session *session, const char *text,
                            void (*apply)(BreakpointTable *table, Breakpoint *breakpoint)) {
    BreakpointTable *table = &session->control->breakpoints;
    for (const char *rest = text; *rest;)
        if (!take_breakpoint(session, &rest)) return false;
    for (Breakpoint *breakpoint = table->first, *next; breakpoint; breakpoint = next) {
        bool chosen = !*text;
        next = breakpoint->next;
        for (char *rest = (char *)text; *rest;) chosen |= strtoul(rest, &rest, 10) == breakpoint->number;
        if (chosen) apply(table, breakpoint);
    }
    return true;
}

static void enable(BreakpointTable *table, Breakpoint *breakpoint) { breakpoints_enable(table, breakpoint, true); }
static void disable(BreakpointTable *table, Breakpoint *breakpoint) { breakpoints_enable(table, breakpoint, false); }

bool command_delete(Session *session, const char *text) { return for_breakpoints(session, text, breakpoints_remove); }
bool command_enable(Session *session, const char *text) { return for_breakpoints(session, text, enable); }
bool command_disable(Session *session, const char *text) { return for_breakpoints(session, text, disable); }

bool command_info_breakpoints(Session *session, const char *text) {
    (void)text;
    if (!session->control->breakpoints.first) fputs("No breakpoints or watchpoints.\n", session->out);
    for (const Breakpoint *breakpoint = session->control->breakpoints.first; breakpoint; breakpoint = breakpoint->next)
        show_definition(session, breakpoint);
    return true;
}
