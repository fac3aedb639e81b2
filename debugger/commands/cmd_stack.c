// The commands that list frames, select one, and show its variables.
#include "debugger/commands/commands.h"

#include "debugger/commands/printing.h"
#include "sim/core/symbolizer.h"
#include "base/escape.h"

#include <dwarf.h>

enum { SHOWN_FRAMES = 100 };

typedef struct Listing {
    Session *session;
    const Scope *scope;
    Image *image;
    bool only_arguments;
    const char *indent;
    unsigned count;
} Listing;

static void show_variable(void *context, const char *name, Dwarf_Die *variable) {
    Listing *listing = context;
    Session *session = listing->session;
    if (listing->only_arguments && dwarf_tag(variable) != DW_TAG_formal_parameter) return;
    if (!strncmp(name, "__vla_expr", strlen("__vla_expr"))) return; // clang's own, for the length of an array
    listing->count++;
    fputs(listing->indent, session->out);
    put_string(name, SYNTAX_LINE, session->out);
    fputs(" = ", session->out);
    Value value;
    Lookup lookup = locate_variable(listing->scope, listing->image, variable, &value);
    Scope scope = *listing->scope;
    if (lookup == LOOKUP_FOUND && !follow_reference(&scope, &value)) lookup = LOOKUP_UNREADABLE;
    if (lookup == LOOKUP_FOUND) lookup = print_quietly(session, &scope, &value);
    if (lookup != LOOKUP_FOUND) fprintf(session->out, "<%s>", lookup_label(lookup));
    fputc('\n', session->out);
}

static unsigned show_variables(Session *session, const Scope *scope, bool only_arguments, const char *indent) {
    Listing listing = {session, scope, scope_blocks(scope).image, only_arguments, indent, 0};
    visit_locals(scope, show_variable, &listing);
    return listing.count;
}

static bool show_own_variables(Session *session, bool only_arguments) {
    Scope scope = session_scope(session);
    const char *reason = why_locals_are_unknown(session->machine, scope_pc(&scope));
    if (reason) return complain(session, "%s", reason);
    if (scope_blocks(&scope).count < 2)
        fputs("This frame has no debug information.\n", session->out);
    else if (!show_variables(session, &scope, only_arguments, ""))
        fputs(only_arguments ? "No arguments.\n" : "No locals.\n", session->out);
    return true;
}

bool command_info_locals(Session *session, const char *text) {
    (void)text;
    return show_own_variables(session, false);
}

bool command_info_args(Session *session, const char *text) {
    (void)text;
    return show_own_variables(session, true);
}

static void show_frame_line(Session *session, const StackFrame *frame) {
    fprintf(session->out, "#%-2u %s\n", frame->level, place_frame(session->machine, frame).text);
}

bool command_backtrace(Session *session, const char *text) {
    uint64_t limit = SHOWN_FRAMES;
    bool full = take_word(&text, "full");
    if (*text && !evaluate_number(session, text, &limit)) return false;
    Scope scope = scope_of(session->machine, session_thread(session));
    while (scope.frame.level < limit && !host_take_interrupt(session->machine->host)) {
        show_frame_line(session, &scope.frame);
        if (full) show_variables(session, &scope, false, "        ");
        if (!stack_up(scope.machine, scope.cpu, &scope.frame)) return true;
    }
    fputs("(more frames follow)\n", session->out);
    return true;
}

static bool select_frame(Session *session, const StackFrame *frame) {
    session_select_frame(session, frame->level);
    show_frame_line(session, frame);
    show_frame_source(session, frame);
    return true;
}

bool command_frame(Session *session, const char *text) {
    uint64_t level = session_frame(session).level;
    if (*text && !evaluate_number(session, text, &level)) return false;
    StackFrame frame = stack_frame_at(session->machine, &session_thread(session)->cpu, level);
    if (frame.level != level)
        return complain(session, "There is no frame %s: they go from 0 to %u.", text, frame.level);
    return select_frame(session, &frame);
}

// As in GDB, it goes as far as it can.
static bool move_selection(Session *session, const char *text, bool outwards) {
    uint64_t count, level = session_frame(session).level;
    if (!evaluate_count(session, text, &count)) return false;
    uint64_t wanted = outwards ? level + count : count < level ? level - count : 0;
    StackFrame frame = stack_frame_at(session->machine, &session_thread(session)->cpu, wanted);
    if (frame.level == level) return complain(session, "This is the %s frame.", outwards ? "outermost" : "innermost");
    return select_frame(session, &frame);
}

bool command_up(Session *session, const char *text) { return move_selection(session, text, true); }
bool command_down(Session *session, const char *text) { return move_selection(session, text, false); }

bool command_info_frame(Session *session, const char *text) {
    (void)text;
    StackFrame frame = session_frame(session), caller = frame;
    const Machine *machine = session->machine;
    show_frame_line(session, &frame);
    fprintf(session->out, "sp = 0x%08x, fp = 0x%08x\n", frame.real.reg[REG_SP], frame.real.reg[REG_FP]);
    if (!stack_up(machine, &session_thread(session)->cpu, &caller)) return true;
    fprintf(session->out, "%s %s\n",
            caller.inlined        ? "Inlined in"
            : caller.real.calling ? "Called from"
                                  : "A signal's handler, which interrupted",
            place_frame(machine, &caller).text);
    for (unsigned reg = 0; reg < REG_SP; reg++)
        if (caller.saved >> reg & 1 && caller.saved_at[reg] != frame.saved_at[reg])
            fprintf(session->out, "The caller's r%u is saved at 0x%08x\n", reg, caller.saved_at[reg]);
    return true;
}
