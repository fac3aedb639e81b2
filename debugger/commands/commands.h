// The debugger's language. commands.def lists it.
#pragma once

#include "debugger/commands/session.h"

// A command gets its arguments without surrounding blanks, and gives false if it has complained.
#define GROUP(title)
#define COMMAND(function, name, alias, flags, arguments, summary) \
    bool command_##function(Session *session, const char *text);
#include "debugger/commands/commands.def"
#undef COMMAND
#undef GROUP

// An empty line does nothing.
void run_command(Session *session, const char *line);

// Runs the last command again, if it is one that repeats.
void repeat_command(Session *session);

// The words that could come next after the start of a line.
void visit_completions(const Session *session, const char *line, NameVisitor *visit, void *context);

// For the commands themselves.

#define NOT_IN_ONE_PLACE "The optimiser has left that in no one place. A member or a lane of it may have one."

// Moves *text past the word, if it starts with it.
bool take_word(const char **text, const char *word);

// Moves *text past a file's name, which may be in double quotes. The caller frees it.
char *take_path(const char **text);
