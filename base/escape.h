// Writes text that came from a guest or a user, and so may hold any bytes, in such a way that it stays text.
// What the locale cannot print is written as \xNN, so a program should choose a UTF-8 locale.
#pragma once

#include <stddef.h>
#include <stdio.h>

typedef enum Syntax {
    SYNTAX_LINES, // keeps tabs and the ends of lines
    SYNTAX_NAME,  // stays on one line, and doubles backslashes so that no two names read the same
    SYNTAX_XML,   // as SYNTAX_LINES
    SYNTAX_XML_NAME,
    SYNTAX_TAP_NAME,
    SYNTAX_SHELL, // between $' and '
    SYNTAX_JSON,  // between quotes; a byte that is no character becomes U+FFFD
} Syntax;

void put_bytes(const char *bytes, size_t size, Syntax syntax, FILE *out);
void put_string(const char *string, Syntax syntax, FILE *out);

// As one word of a shell's command.
void put_word(const char *word, FILE *out);
