#include "cli/runner/suite.h"

#include "cli/runner/layout.h"
#include "cli/text.h"
#include "cli/values.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_test(const char *path) {
    if (is_program(path)) return true;
    char *fault = explain_stray(path);
    bool stray = fault;
    free(fault);
    return stray;
}

// Those folders hold the programs with which CMake and Meson have tried the compiler.
static bool is_passed_over(const char *name) {
    return name[0] == '.' || strcmp(name, "CMakeFiles") == 0 || strcmp(name, "meson-private") == 0;
}

static void add_test(Words *names, const char *path, const char *here) {
    size_t length = strlen(here);
    if (strncmp(path, here, length) == 0 && path[length] == '/') path += length + strspn(path + length, "/");
    while (strncmp(path, "./", 2) == 0) path += 1 + strspn(path + 1, "/");
    words_add(names, path);
}

// Links are followed, so a folder may lead back to one that holds it.
typedef struct Folder {
    const struct Folder *outer;
    struct stat status;
} Folder;

static void visit(const char *path, const Folder *outer, Words *names, const char *here);

static void visit_folder(const char *path, const Folder *folder, Words *names, const char *here) {
    for (const Folder *outer = folder->outer; outer; outer = outer->outer)
        if (outer->status.st_dev == folder->status.st_dev && outer->status.st_ino == folder->status.st_ino) return;
    DIR *entries = opendir(path);
    for (const struct dirent *entry; entries && (errno = 0, entry = readdir(entries));) {
        if (is_passed_over(entry->d_name)) continue;
        char *inner = formatted("%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/", entry->d_name);
        visit(inner, folder, names, here);
        free(inner);
    }
    if (!entries || errno) usage_error("%s: %s", path, strerror(errno));
    closedir(entries);
}

// Not with fts, which crashes if one of its first allocations fails.
static void visit(const char *path, const Folder *outer, Words *names, const char *here) {
    Folder file = {.outer = outer};
    if (stat(path, &file.status) != 0 && lstat(path, &file.status) != 0) usage_error("%s: %s", path, strerror(errno));
    if (S_ISDIR(file.status.st_mode))
        visit_folder(path, &file, names, here);
    else if (is_test(path))
        add_test(names, path, here);
    else if (!outer)
        usage_error("%s is neither a Hexagon program nor a folder", path);
}

// A search of the program's folder would find these too.
static void add_strays_beside(const char *program, Words *names, const char *here) {
    Words paths = {0};
    if (is_program(program)) find_namesakes(program, &paths);
    for (size_t i = 0; i < paths.count; i++)
        if (!is_program(paths.items[i]) && is_test(paths.items[i])) add_test(names, paths.items[i], here);
    words_free(&paths);
}

static int compare_names(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }

Suite suite_find(char *const *paths) {
    Words names = {0};
    char *here = getcwd(NULL, 0);
    if (!here) usage_error("cannot look for tests: %s", strerror(errno));
    for (char *const *path = paths; *path; path++) {
        visit(*path, NULL, &names, here);
        add_strays_beside(*path, &names, here);
    }
    free(here);
    if (!names.count) usage_error("found no Hexagon program in %s%s", paths[0], paths[1] ? " or the other paths" : "");
    qsort(names.items, names.count, sizeof *names.items, compare_names);
    Suite suite = {allocated(calloc(names.count, sizeof(Entry))), 0};
    for (size_t i = 0; i < names.count; i++)
        if (!i || strcmp(names.items[i - 1], names.items[i]) != 0)
            suite.entries[suite.count++].name = allocated(strdup(names.items[i]));
    words_free(&names);
    return suite;
}

void suite_release(Suite *suite) {
    for (size_t i = 0; i < suite->count; i++) {
        free(suite->entries[i].name);
        listing_free(suite->entries[i].listing);
    }
    free(suite->entries);
}
