#include "cli/output_name.h"

#include "base/allocate.h"
#include "base/array.h"

#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

// False if the letter stands for nothing.
static bool put_field(char letter, const char *program, FILE *out) {
    static uint64_t unique; // the same in all outputs of a run
    struct utsname host;
    switch (letter) {
    case 'p': fprintf(out, "%d", getpid()); return true;
    case 'e': fputs(strrchr(program, '/') ? strrchr(program, '/') + 1 : program, out); return true;
    case 'h': fputs(uname(&host) == 0 ? host.nodename : "", out); return true;
    case 'u':
        if (!unique) arc4random_buf(&unique, sizeof unique);
        fprintf(out, "%016" PRIx64, unique);
        return true;
    case '%': fputc('%', out); return true;
    default: return false;
    }
}

void expand_output_name(const char **path, const char *program) {
    static char **kept;
    static size_t count, room;
    if (!*path || !strchr(*path, '%')) return;
    Text text;
    FILE *out = text_writer(&text);
    for (const char *at = *path; *at; at++) {
        if (*at == '%' && put_field(at[1], program, out))
            at++;
        else
            fputc(*at, out);
    }
    fclose(out);
    if (!ARRAY_RESERVE(kept, count + 1, &room)) out_of_memory();
    *path = kept[count++] = text.bytes;
}

char *literal_output_name(const char *path) {
    Text text;
    FILE *out = text_writer(&text);
    for (; *path; path++) {
        if (*path == '%') fputc('%', out);
        fputc(*path, out);
    }
    fclose(out);
    return text.bytes;
}
