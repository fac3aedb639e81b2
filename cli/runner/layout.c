#include "cli/runner/layout.h"

#include "cli/text.h"
#include "cli/values.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXTENSION ".elf"
static const char *const suffixes[] = {".args",   ".options",    ".stdin",  ".stdin.bin",
                                       ".stdout", ".stdout.bin", ".status", NULL};

const char *file_name(const char *path) { return strrchr(path, '/') ? strrchr(path, '/') + 1 : path; }

// In any case of letters. Gives where it starts, or NULL.
static const char *ending(const char *path, const char *suffix) {
    size_t length = strlen(path), tail = strlen(suffix);
    return length > tail && strcasecmp(path + length - tail, suffix) == 0 ? path + length - tail : NULL;
}

// A link that leads nowhere counts, so that it is reported.
static bool exists(const char *path) { return faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0; }

bool is_program(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return false;
    if (ending(path, EXTENSION)) return true;
    Elf32_Ehdr header = {0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return true;
    ssize_t size = read(descriptor, &header, sizeof header);
    close(descriptor);
    if (size < 0 || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return size < 0;
    bool library = !header.e_entry || !fnmatch("*.so", file_name(path), 0) || !fnmatch("*.so.*", file_name(path), 0);
    return header.e_machine == EM_QDSP6 && (header.e_type == ET_EXEC || (header.e_type == ET_DYN && !library));
}

// The table's suffix that the name has, or NULL.
static const char *companion_suffix(const char *path) {
    const char *const *suffix = suffixes;
    while (*suffix && !ending(path, *suffix)) suffix++;
    return *suffix;
}

static bool is_companion(const char *path) {
    const char *suffix = companion_suffix(path), *end = suffix ? ending(path, suffix) : NULL;
    if (!end || strcmp(end, suffix) != 0) return false;
    char *program = formatted("%.*s" EXTENSION, (int)(end - path), path);
    bool used = is_program(program);
    program[end - path] = '\0';
    used = used || is_program(program);
    free(program);
    return used;
}

void refuse_suite_file(const char *path) {
    if (ending(path, EXTENSION) || (exists(path) ? companion_suffix(path) != NULL : is_companion(path)))
        usage_error("will not write over %s, which is named like a file of a test; was the report's name left out?",
                    path);
}

static void add_existing(const char *program, size_t length, const char *wanted, Words *paths) {
    for (const char *const *suffix = suffixes; *suffix; suffix++) {
        if (wanted && strcmp(wanted, *suffix) != 0) continue;
        char *path = formatted("%.*s%s", (int)length, program, *suffix);
        if (exists(path)) words_add(paths, path);
        free(path);
    }
}

void find_companions(const char *program, const char *suffix, Words *paths) {
    const char *extension = ending(program, EXTENSION);
    add_existing(program, strlen(program), suffix, paths);
    if (extension && strcmp(extension, EXTENSION) == 0) add_existing(program, extension - program, suffix, paths);
}

void find_namesakes(const char *program, Words *paths) {
    const char *extension = strrchr(file_name(program), '.');
    if (extension && strcmp(extension, EXTENSION) != 0) add_existing(program, extension - program, NULL, paths);
}

char *explain_stray(const char *path) {
    struct stat status;
    if (is_companion(path)) return NULL; // its program's test says what is wrong with it
    if (stat(path, &status) != 0) return formatted("%s: %m", exists(path) ? "a link that leads nowhere" : "it is gone");
    if (S_ISDIR(status.st_mode) || is_program(path)) return NULL;
    if (ending(path, EXTENSION)) return formatted("not an ordinary file");
    const char *suffix = companion_suffix(path), *name = file_name(path);
    if (!suffix || strcmp(name, "config.status") == 0) return NULL; // Autoconf's
    const char *end = ending(path, suffix);
    if (strcmp(end, suffix) != 0) return formatted("no program uses it: write %s in lower case", suffix);
    return formatted("no program uses it: there is no Hexagon program %.*s beside it, with or without " EXTENSION,
                     (int)(end - name), name);
}
