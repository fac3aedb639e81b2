#include "debugger/commands/commands.h"

#include "sim/core/report.h"
#include "base/allocate.h"
#include "base/suggest.h"

#include <ctype.h>

enum { MOVES = 1, REPEATS = 2, REVERSES = 4, GOES_BACK = MOVES | REPEATS | REVERSES };

typedef struct Command {
    bool (*run)(Session *session, const char *text); // or NULL for the title of a group
    const char *name, *alias;
    unsigned flags;
    const char *arguments, *summary;
} Command;

static const Command commands[] = {
#define GROUP(title) {.name = "", .summary = title},
#define COMMAND(function, ...) {command_##function, __VA_ARGS__},
#include "debugger/commands/commands.def"
};

#define FOR_EACH_COMMAND(command) \
    for (const Command *command = commands; command < commands + sizeof commands / sizeof *commands; command++)

static const char INFO[] = "info ";

static size_t word_length(const char *text) {
    return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-");
}

bool take_word(const char **text, const char *word) {
    size_t length = strlen(word);
    if (strncmp(*text, word, length) != 0 || ((*text)[length] && !isblank((unsigned char)(*text)[length])))
        return false;
    *text = skip_blanks(*text + length);
    return true;
}

char *take_path(const char **text) {
    bool quoted = **text == '"';
    size_t length = strcspn(*text + quoted, quoted ? "\"" : " \t");
    char *path = allocated(strndup(*text + quoted, length));
    *text += quoted + length;
    *text = skip_blanks(*text + (**text == '"'));
    return path;
}

typedef struct Name {
    char text[64];
} Name;

// The command as it was typed, but with "info" spelt out. Leaves *text at the arguments.
static Name take_name(const char **text) {
    Name name;
    size_t length = word_length(*text);
    bool is_info = length && length < strlen(INFO) && !strncmp(*text, INFO, length);
    if (is_info) *text = skip_blanks(*text + length), length = word_length(*text);
    if (!length && !is_info) length = strcspn(*text, " \t");
    snprintf(name.text, sizeof name.text, "%s%.*s", is_info ? INFO : "", (int)length, *text);
    *text = skip_blanks(*text + length);
    return name;
}

static bool is_exactly(const Command *command, const char *name) {
    return !strcmp(command->name, name) || (command->alias && !strcmp(command->alias, name));
}

static bool starts_with(const Command *command, const char *name) {
    return !strncmp(command->name, name, strlen(name));
}

static void describe(const Session *session, const Command *command) {
    enum { SUMMARY_COLUMN = 36 };
    int column = fprintf(session->out, "  %s%s%s %s", command->name, command->alias ? ", " : "", command->alias ?: "",
                         command->arguments);
    fprintf(session->out, "%*s%s\n", SUMMARY_COLUMN - column, "", command->summary);
}

static bool complain_of_name(Session *session, const char *name) {
    Suggestion suggestion = suggestion_for(name);
    FOR_EACH_COMMAND(command) suggestion_consider(&suggestion, command->name);
    return complain(session, "No command \"%s\".%s", name, *suggestion.text ? suggestion.text : " Try \"help\".");
}

static const Command *find_command(Session *session, const char *name) {
    const Command *found = NULL;
    char choices[512] = "";
    unsigned count = 0;
    FOR_EACH_COMMAND(command) {
        if (is_exactly(command, name)) return command;
        if (!starts_with(command, name)) continue;
        found = command;
        snprintf(strchr(choices, '\0'), sizeof choices - strlen(choices), "%s%s", count++ ? ", " : "", command->name);
    }
    if (count == 1) return found;
    if (count)
        complain(session, "\"%s\" could be: %s.", name, choices);
    else
        complain_of_name(session, name);
    return NULL;
}

static bool dispatch(Session *session, const char *text) {
    const Command *command = find_command(session, take_name(&text).text);
    if (!command) return false;
    if (command->flags & MOVES && !session->moves)
        return complain(session, "Use the remote debugger's own commands to move, so that it does not lose track.");
    if (*text && !*command->arguments) return complain(session, "%s takes no arguments.", command->name);
    bool needs_arguments = *command->arguments && *command->arguments != '[';
    if (!*text && needs_arguments) return complain(session, "Usage: %s %s", command->name, command->arguments);
    session->direction = command->flags & REVERSES ? BACKWARDS : FORWARDS;
    if (!command->run(session, text)) return false;
    if (command->flags & REPEATS) return true;
    free(session->repeat);
    session->repeat = NULL;
    return true;
}

void run_command(Session *session, const char *line) {
    char *text = allocated(strdup(skip_blanks(line))), *previous = session->repeat;
    for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]);) text[--length] = '\0';
    session->repeat = allocated(strdup(text));
    bool is_command = *text && *text != '#', succeeded = is_command && dispatch(session, text);
    session->failed |= is_command && !succeeded;
    free(succeeded ? previous : session->repeat);
    if (!succeeded) session->repeat = previous;
    free(text);
    fflush(session->out);
    if (!report_omissions(session->machine)) out_of_memory();
}

void repeat_command(Session *session) {
    session->repeating = true;
    if (session->repeat) run_command(session, session->repeat);
    session->repeating = false;
}

void visit_completions(const Session *session, const char *line, NameVisitor *visit, void *context) {
    line = skip_blanks(line);
    if (!take_word(&line, "help")) take_word(&line, "h");
    Name name = take_name(&line);
    bool is_info = !strcmp(name.text, INFO);
    if (*name.text && !is_info) {
        Scope scope = session_scope(session);
        visit_names(&scope, visit, context);
        return;
    }
    if (!is_info) visit(context, "info");
    FOR_EACH_COMMAND(command)
        if (command->run && starts_with(command, INFO) == is_info) visit(context, command->name + strlen(name.text));
}

bool command_help(Session *session, const char *text) {
    Name name = take_name(&text);
    bool any = false;
    FOR_EACH_COMMAND(command) {
        if (!starts_with(command, name.text) && !is_exactly(command, name.text)) continue;
        if (command->run)
            describe(session, command);
        else
            fprintf(session->out, "%s\n", command->summary);
        any = true;
    }
    if (!*name.text)
        fputs("An EXPR is C over registers, variables and memory, such as: r1:0  v1.h[0..7]  *(short *)(sp + 8)@4\n",
              session->out);
    return any || complain_of_name(session, name.text);
}

bool command_echo(Session *session, const char *text) {
    fprintf(session->out, "%s\n", text);
    return true;
}

bool command_quit(Session *session, const char *text) {
    (void)text;
    return session->quitting = true;
}
