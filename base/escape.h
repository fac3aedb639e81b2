// Writes text that came from a guest or a user, and so may hold any bytes, in such a way that it stays text.
// Printable UTF-8 passes, whatever the program's locale is. Any other byte is written as \xNN.
#pragma once

#include <stddef.h>
#include <stdio.h>

typedef enum Syntax {
    SYNTAX_LINES, // keeps tabs and the ends of lines
    SYNTAX_LINE,  // stays on one line; backslashes stay too, so a path still works and a second pass changes nothing
    SYNTAX_NAME,  // stays on one line, and doubles backslashes so that no two names read the same
    SYNTAX_XML,   // as SYNTAX_LINES
    SYNTAX_XML_NAME,
    SYNTAX_TAP_NAME,
    SYNTAX_SHELL,    // between $' and '
    SYNTAX_JSON,     // between quotes; a byte that is no character becomes U+FFFD
    SYNTAX_C_STRING, // between quotes; what cannot be printed is in octal, which no digit after it can lengthen
    SYNTAX_C_CHARACTER,
} Syntax;

void put_bytes(const char *bytes, size_t size, Syntax syntax, FILE *out);
void put_string(const char *string, Syntax syntax, FILE *out);
void put_line(const char *string, FILE *out); // in SYNTAX_LINE, and ends the line

// Copies as many whole characters as fit, and a NUL.
void copy_escaped(char *to, size_t room, const char *string, Syntax syntax);

// As one word of a shell's command.
void put_word(const char *word, FILE *out);
