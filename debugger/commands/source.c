#include "debugger/commands/source.h"

#include "loader/source_path.h"
#include "base/allocate.h"
#include "base/escape.h"

#include <errno.h>
#include <sys/stat.h>

// A damaged file may name a device or a pipe.
static FILE *open_regular(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return NULL;
    FILE *file = fopen(path, "re");
    if (!file && errno == ENOMEM) out_of_memory();
    return file;
}

bool print_source(const SourceLine *row, unsigned first, unsigned last, unsigned marked, FILE *out) {
    FILE *file = open_regular(source_path(&(SourcePath){0}, row)) ?: open_regular(basename(row->file));
    if (!file) return false;
    char *line = NULL;
    size_t capacity = 0;
    unsigned number = 0;
    while (number < last && getline(&line, &capacity, file) >= 0) {
        if (++number < first) continue;
        line[strcspn(line, "\r\n")] = '\0';
        fprintf(out, "%s%-5u ", !marked ? "" : number == marked ? "=> " : "   ", number);
        put_string(number == 1 ? without_byte_order_mark(line) : line, SYNTAX_LINES, out);
        fputc('\n', out);
    }
    if (number < last && !feof(file) && errno == ENOMEM) out_of_memory();
    free(line);
    fclose(file);
    return number >= first;
}
