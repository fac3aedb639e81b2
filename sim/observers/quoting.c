#include "sim/observers/quoting.h"

#include <stdint.h>
#include <string.h>

void print_in_line(const char *text, FILE *out) {
    for (; *text; text++) fputc_unlocked((uint8_t)*text < ' ' ? '?' : *text, out);
}

void print_last_in_line(const char *text, FILE *out) {
    print_in_line(text, out);
    fputc('\n', out);
}

// The bytes in the UTF-8 character at `text`, or 0 if it is not one.
static int character_bytes(const uint8_t *text) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (*text < 0x80) return 1;
    int bytes = __builtin_clz(~((uint32_t)*text << 24));
    if (bytes < 2 || bytes > 4) return 0;
    uint32_t code = *text & 0x7f >> bytes;
    for (int i = 1; i < bytes; i++) {
        if (text[i] >> 6 != 2) return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    return code < least[bytes] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ? 0 : bytes;
}

void print_json_string(const char *text, FILE *out) {
    fputc('"', out);
    for (int bytes; *text; text += bytes ?: 1) {
        bytes = character_bytes((const uint8_t *)text);
        if (!bytes || (uint8_t)*text < ' ')
            fprintf(out, "\\u%04x", bytes ? *text : 0xfffd);
        else
            fprintf(out, "%s%.*s", strchr("\"\\", *text) ? "\\" : "", bytes, text);
    }
    fputc('"', out);
}
