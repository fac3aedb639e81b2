#include "base/escape.h"

#include <stdbool.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

// What stands for a character that has a meaning in the syntax, or NULL.
static const char *replacement(wchar_t character, Syntax syntax) {
    bool xml = syntax == SYNTAX_XML || syntax == SYNTAX_XML_NAME,
         lines = syntax == SYNTAX_LINES || syntax == SYNTAX_XML;
    switch (character) {
    case '\n': return lines ? "\n" : NULL;
    case '\t': return lines ? "\t" : NULL;
    case '&': return xml ? "&amp;" : NULL;
    case '<': return xml ? "&lt;" : NULL;
    case '>': return xml ? "&gt;" : NULL;
    case '"': return xml ? "&quot;" : syntax == SYNTAX_JSON ? "\\\"" : NULL;
    case '#': return syntax == SYNTAX_TAP_NAME ? "\\#" : NULL;
    case '\'': return syntax == SYNTAX_SHELL ? "\\'" : NULL;
    case '\\': return lines ? NULL : "\\\\";
    default: return NULL;
    }
}

// The length of the first character, or 0 if the bytes do not start with one.
static size_t first_character(const char *bytes, size_t size, wchar_t *character) {
    enum { LAST_CHARACTER = 0x10ffff };
    *character = (unsigned char)*bytes;
    if (*character < 0x80) return 1;
    size_t length = mbrtowc(character, bytes, size, &(mbstate_t){0});
    return length <= size && *character <= LAST_CHARACTER ? length : 0;
}

void put_bytes(const char *bytes, size_t size, Syntax syntax, FILE *out) {
    enum { REPLACEMENT_CHARACTER = 0xfffd, LAST_SHORT_CHARACTER = 0xffff };
    for (size_t at = 0, length; at < size; at += length ?: 1) {
        wchar_t character;
        length = first_character(bytes + at, size - at, &character);
        if (length && replacement(character, syntax)) {
            fputs(replacement(character, syntax), out);
        } else if (length && (iswprint(character) || (syntax == SYNTAX_JSON && character > LAST_SHORT_CHARACTER))) {
            fwrite(bytes + at, 1, length, out);
        } else if (syntax == SYNTAX_JSON) {
            fprintf(out, "\\u%04x", length ? (unsigned)character : REPLACEMENT_CHARACTER);
        } else {
            fprintf(out, "\\x%02x", (unsigned char)bytes[at]);
            length = 1;
        }
    }
}

void put_string(const char *string, Syntax syntax, FILE *out) { put_bytes(string, strlen(string), syntax, out); }

static bool needs_escapes(const char *word) {
    wchar_t character;
    for (size_t length; *word; word += length) {
        length = first_character(word, strlen(word), &character);
        if (!length || !iswprint(character) || replacement(character, SYNTAX_SHELL)) return true;
    }
    return false;
}

void put_word(const char *word, FILE *out) {
    static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
    bool quoted = !*word || word[strspn(word, harmless)];
    if (quoted) fputs(needs_escapes(word) ? "$'" : "'", out);
    put_string(word, SYNTAX_SHELL, out);
    if (quoted) fputc('\'', out);
}
