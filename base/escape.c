#include "base/escape.h"

#include <locale.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

static bool is_c(Syntax syntax) { return syntax == SYNTAX_C_STRING || syntax == SYNTAX_C_CHARACTER; }

// What stands for a character that has a meaning in the syntax, or NULL.
static const char *replacement(wchar_t character, Syntax syntax) {
    bool xml = syntax == SYNTAX_XML || syntax == SYNTAX_XML_NAME,
         lines = syntax == SYNTAX_LINES || syntax == SYNTAX_XML;
    switch (character) {
    case '\n': return lines ? "\n" : is_c(syntax) ? "\\n" : NULL;
    case '\t': return lines ? "\t" : is_c(syntax) ? "\\t" : NULL;
    case '\r': return is_c(syntax) ? "\\r" : NULL;
    case '&': return xml ? "&amp;" : NULL;
    case '<': return xml ? "&lt;" : NULL;
    case '>': return xml ? "&gt;" : NULL;
    case '"': return xml ? "&quot;" : syntax == SYNTAX_JSON || syntax == SYNTAX_C_STRING ? "\\\"" : NULL;
    case '#': return syntax == SYNTAX_TAP_NAME ? "\\#" : NULL;
    case '\'': return syntax == SYNTAX_SHELL || syntax == SYNTAX_C_CHARACTER ? "\\'" : NULL;
    case '\\': return lines || syntax == SYNTAX_LINE ? NULL : "\\\\";
    default: return NULL;
    }
}

// Loading it takes time, so that waits for the first byte that is not ASCII. It is the same for every machine.
static locale_t utf8;
static void load_utf8(void) { utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL); }

typedef struct Character {
    wchar_t code;
    size_t length; // 0 if the bytes do not start with one
    bool printable;
} Character;

static Character first_character(const char *bytes, size_t size) {
    enum { LAST_CHARACTER = 0x10ffff };
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    wchar_t code = (unsigned char)*bytes;
    if (code < 0x80) return (Character){code, 1, code >= ' ' && code <= '~'};
    pthread_once(&once, load_utf8);
    locale_t before = uselocale(utf8);
    size_t length = mbrtowc(&code, bytes, size, &(mbstate_t){0});
    bool printable = iswprint(code);
    uselocale(before);
    return length <= size && code <= LAST_CHARACTER ? (Character){code, length, printable} : (Character){0};
}

enum { PIECE_BYTES = 16 };

// Makes a string of what stands for the first character or stray byte, and gives the number of bytes that it took.
static size_t escape_first(const char *bytes, size_t size, Syntax syntax, char piece[PIECE_BYTES]) {
    enum { REPLACEMENT_CHARACTER = 0xfffd, LAST_SHORT_CHARACTER = 0xffff };
    Character first = first_character(bytes, size);
    const char *special = replacement(first.code, syntax);
    if (special) {
        stpcpy(piece, special);
    } else if (first.printable || (syntax == SYNTAX_JSON && first.code > LAST_SHORT_CHARACTER)) {
        *(char *)mempcpy(piece, bytes, first.length) = '\0';
    } else if (syntax == SYNTAX_JSON) {
        snprintf(piece, PIECE_BYTES, "\\u%04x", first.length ? (unsigned)first.code : REPLACEMENT_CHARACTER);
    } else {
        snprintf(piece, PIECE_BYTES, is_c(syntax) ? "\\%03o" : "\\x%02x", (unsigned char)*bytes);
        return 1;
    }
    return first.length ?: 1;
}

void put_bytes(const char *bytes, size_t size, Syntax syntax, FILE *out) {
    char piece[PIECE_BYTES];
    for (size_t at = 0; at < size; fputs(piece, out)) at += escape_first(bytes + at, size - at, syntax, piece);
}

void put_string(const char *string, Syntax syntax, FILE *out) { put_bytes(string, strlen(string), syntax, out); }

void put_line(const char *string, FILE *out) {
    put_string(string, SYNTAX_LINE, out);
    fputc('\n', out);
}

void copy_escaped(char *to, size_t room, const char *string, Syntax syntax) {
    const char *end = to + room;
    *to = '\0';
    for (char piece[PIECE_BYTES]; *string; to = stpcpy(to, piece)) {
        string += escape_first(string, strnlen(string, PIECE_BYTES), syntax, piece);
        if (strlen(piece) >= (size_t)(end - to)) return;
    }
}

static bool needs_escapes(const char *word) {
    for (Character first; *word; word += first.length) {
        first = first_character(word, strnlen(word, PIECE_BYTES));
        if (!first.printable || replacement(first.code, SYNTAX_SHELL)) return true;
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
