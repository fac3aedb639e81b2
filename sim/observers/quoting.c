#include "sim/observers/quoting.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <wchar.h>

void print_in_line(const char *text, FILE *out) {
    for (; *text; text++) fputc_unlocked((uint8_t)*text < ' ' ? '?' : *text, out);
}

void print_last_in_line(const char *text, FILE *out) {
    print_in_line(text, out);
    fputc('\n', out);
}

void print_json_string(const char *text, FILE *out) {
    enum { LAST_CHARACTER = 0x10ffff, REPLACEMENT = 0xfffd };
    fputc('"', out);
    for (int bytes; *text; text += bytes) {
        wchar_t character;
        bytes = (int)mbrtowc(&character, text, strnlen(text, MB_LEN_MAX), &(mbstate_t){0});
        bool valid = bytes > 0 && character <= LAST_CHARACTER;
        if (!valid) bytes = 1;
        if (!valid || character < ' ')
            fprintf(out, "\\u%04x", valid ? character : REPLACEMENT);
        else
            fprintf(out, "%s%.*s", strchr("\"\\", *text) ? "\\" : "", bytes, text);
    }
    fputc('"', out);
}
