#include "cli/runner/artefacts.h"

#include "cli/runner/layout.h"
#include "cli/runner/reproduction.h"
#include "cli/values.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

char *artefacts_prepare(const char *folder) {
    char *path = formatted("%s/", folder);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(path, ACCESSPERMS) != 0 && errno != EEXIST) usage_error("cannot create %s: %m", path);
    }
    char *whole = *folder ? realpath(path, NULL) : NULL;
    free(path);
    if (!whole) usage_error("cannot keep artefacts in '%s': %s", folder, strerror(*folder ? errno : ENOENT));
    return whole;
}

// It never takes the place of an earlier one. NULL on failure, with errno.
static char *make_folder(const char *parent, const char *test_name) {
    char *name = formatted("%.200s", test_name), *path = NULL;
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == name || (*at != '.' && *at != '-'))) *at = '_';
    int error = EEXIST;
    for (unsigned number = 1; error == EEXIST; number++) {
        free(path);
        path = formatted("%s/%s.%u", parent, name, number);
        error = mkdir(path, ACCESSPERMS) == 0 ? 0 : errno;
    }
    free(name);
    if (!error) return path;
    free(path);
    errno = error;
    return NULL;
}

static bool move_in(const Test *test, const char *from, const char *name) {
    char *to = path_from(test->artefacts, name);
    bool moved = rename(from, to) == 0 || errno == ENOENT;
    free(to);
    return moved;
}

static bool save(const Test *test, Text text, const char *name) {
    if (!text.size) return true;
    char *path = path_from(test->artefacts, name);
    FILE *out = fopen(path, "wxe");
    free(path);
    if (!out) return false;
    bool written = fwrite(text.bytes, 1, text.size, out) == text.size;
    return fclose(out) == 0 && written;
}

static bool save_report(const Test *test, const Settings *settings) {
    Text text;
    FILE *out = text_writer(&text);
    fprintf(out, "%s: %s\n\nTo reproduce:\n", test->name, test->reason);
    put_reproduction(test, settings, out);
    fputc('\n', out);
    fclose(out);
    bool saved = save(test, text, "report.txt");
    free(text.bytes);
    return saved;
}

// A listed test has no scratch folder, so its list names the files. It may have failed before it wrote them.
static bool save_attached(const Test *test) {
    const Words *files = test->listing ? &test->listing->attached_files : &(Words){0};
    bool saved = true;
    for (size_t i = 0; saved && i < files->count; i++) {
        char *from = path_from(test->folder, files->items[i]);
        char *name = formatted("attached-%zu-%s", i + 1, file_name(from));
        Text text = text_read(from);
        saved = text.bytes ? save(test, text, name) : errno == ENOENT;
        free(text.bytes);
        free(name);
        free(from);
    }
    return saved;
}

void artefacts_keep(Test *test, const Settings *settings, const char *scratch, const char *recording) {
    test->artefacts = make_folder(settings->artefacts, test->name);
    rmdir(scratch); // if it is empty
    if (test->artefacts && move_in(test, scratch, "files") && move_in(test, recording, "recording") &&
        save(test, test->output, "output.txt") && save(test, test->errors, "errors.txt") &&
        save_report(test, settings) && save_attached(test))
        return;
    char *reason = formatted("%s; and its artefacts cannot be kept: %m", test->reason);
    free(test->reason);
    test->reason = reason;
}
