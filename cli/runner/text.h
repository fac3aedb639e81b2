// Bytes, and the ways in which the runner reads and writes them as text.
#pragma once

#include "debugger/allocate.h"

#include <stdbool.h>

__attribute__((format(printf, 1, 2))) char *formatted(const char *format, ...);

// Absent on failure, with errno.
Text text_read(const char *path);

// A file in memory that holds the text, positioned at its start; or -1, with errno.
int text_descriptor(Text text);

// Drops a byte-order mark, turns CRLF into LF and ends the last line. Says whether that changed anything.
bool text_normalise(Text *text);

// These write what is not printable UTF-8 as \xNN, so they need a UTF-8 locale.
typedef enum Syntax { SYNTAX_LINES, SYNTAX_NAME, SYNTAX_XML, SYNTAX_XML_NAME, SYNTAX_TAP_NAME, SYNTAX_SHELL } Syntax;
void put_text(Text text, Syntax syntax, FILE *out);
void put_string(const char *string, Syntax syntax, FILE *out);

// As one word of a shell's command.
void put_word(const char *word, FILE *out);
