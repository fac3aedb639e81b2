#include "loader/source_file.h"

#include "loader/source_path.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

FILE *source_open_path(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
}

FILE *source_open(const SourceLine *line) {
    errno = 0;
    FILE *file = source_open_path(source_path(&(SourcePath){0}, line));
    // NOLINTNEXTLINE(clang-analyzer-unix.Errno): it was cleared, and stat sets it only if it fails
    return file || errno == ENOMEM ? file : source_open_path(basename(line->file));
}

const char *source_next_line(FILE *file, char **buffer, size_t *capacity) {
    if (getline(buffer, capacity, file) < 0) return NULL;
    (*buffer)[strcspn(*buffer, "\r\n")] = '\0';
    return without_byte_order_mark(*buffer);
}
