// Evaluating and showing expressions, for the commands. What gives false or NULL has complained.
#pragma once

#include "debugger/commands/session.h"

// Unless it is to be `whole`, as much of the text as is an expression; *text is then left after that.
bool evaluate(Session *session, const char **text, bool whole, Value *value);
bool evaluate_number(Session *session, const char *text, uint64_t *number);

bool evaluate_count(Session *session, const char *text, uint64_t *count); // 1 for no text

// The first address of a PLACE, as a frame that stands there; with no text, the selected frame.
bool evaluate_place(Session *session, const char *text, StackFrame *place);

// Room for the value's bytes, or those bytes. The caller frees them.
uint8_t *allocate_for(Session *session, const Value *value);
uint8_t *read_value(Session *session, const Value *value);

// Moves *text past "/FMT", if it starts with that.
bool take_format(Session *session, const char **text, char *format);

// Without a newline. If it cannot, it prints nothing and does not complain.
Lookup print_quietly(Session *session, const Scope *scope, const Value *value);

bool print_expression(Session *session, const char *text, bool labelled); // the arguments of a print
bool show_display(Session *session, const Display *display);
void show_displays(Session *session);
