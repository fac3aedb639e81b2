// Readline's shared library. It is loaded when a terminal first needs it, since that adds a fifth to a short run.
#pragma once

#include <stdio.h>
// These need FILE.
#include <readline/history.h>
#include <readline/readline.h>

// Ends the process with status 125 if the library or the symbol is missing.
void *readline_symbol(const char *name);

// One of its functions or variables.
#define READLINE(name) (*(__typeof__(name) *)readline_symbol(#name))
