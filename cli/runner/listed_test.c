#include "cli/runner/listed_test.h"

#include "cli/runner/layout.h"

#include <ctype.h>
#include <regex.h>
#include <string.h>
#include <unistd.h>

enum { MESON_HARD_ERROR = 99 };

static bool names_program(const Listing *listing, size_t index) {
    char *path = path_from(listing->directory, listing->command.items[index]);
    bool found = is_program(path);
    free(path);
    return found;
}

static bool is_emulator(const char *path, const char *name) { return strcmp(file_name(path), name) == 0; }

// Gives the command's length if there is none that the runner could start itself.
static size_t find_program(const Listing *listing) {
    const Words *command = &listing->command;
    size_t reach = is_emulator(command->items[0], "hexsim")         ? command->count
                   : is_emulator(command->items[0], "qemu-hexagon") ? 2
                                                                    : 1;
    for (size_t i = 0; i < reach && i < command->count; i++)
        if (names_program(listing, i)) return i;
    return command->count;
}

static void add_variables(Test *test) {
    const Words *variables = &test->listing->variables;
    for (size_t i = 0; i < variables->count; i++) {
        const char *entry = variables->items[i];
        size_t length = strcspn(entry, "=");
        if (length && entry[length] && listing_variable(test->listing, entry, length) == entry)
            words_take(&test->command, formatted("--env=%s", entry));
    }
}

void listed_prepare(Test *test, const Settings *settings) {
    const Listing *listing = test->listing;
    const Words *listed = &listing->command;
    test->folder = allocated(strdup(listing->directory));
    if (listing->disabled) test_condemn(test, VERDICT_SKIPPED, formatted("it is disabled"));
    size_t program = listed->count ? find_program(listing) : 0;
    test->on_host = program == listed->count;
    if (!listed->count || (test->on_host && is_emulator(listed->items[0], "hexsim")))
        test_condemn(test, VERDICT_BROKEN, formatted("its program is not built"));
    if (test->on_host && settings->sandbox)
        test_condemn(test, VERDICT_BROKEN, formatted("its command is the host's, which no sandbox can confine"));
    if (test->reason) return;
    if (test->on_host) {
        for (size_t i = 0; i < listed->count; i++) words_add(&test->command, listed->items[i]);
        return;
    }
    char *path = path_from(listing->directory, listed->items[program]);
    char *folder = formatted("%.*s", (int)(file_name(path) - path - 1), path);
    test_begin_command(test, settings);
    for (size_t i = 1; i < program; i++) words_add(&test->command, listed->items[i]);
    if (listing->timeout > 0) words_take(&test->command, formatted("--timeout=%.9g", listing->timeout));
    test_add_options(test, settings, folder);
    add_variables(test);
    test_add_program(test, settings,
                     counts_packets(settings) ? relative_path(listing->directory, path) : formatted("%s", path));
    for (size_t i = program + 1; i < listed->count; i++) words_add(&test->command, listed->items[i]);
    free(folder);
    free(path);
}

void listed_check_files(Test *test) {
    const Words *files = &test->listing->required_files;
    for (size_t i = 0; i < files->count; i++) {
        char *path = path_from(test->folder, files->items[i]);
        if (access(path, F_OK) != 0) test_condemn(test, VERDICT_BROKEN, formatted("it requires %s: %m", path));
        free(path);
    }
    if (access(test->folder, X_OK) != 0)
        test_condemn(test, VERDICT_BROKEN, formatted("cannot run it in %s: %m", test->folder));
}

// CMake's expressions have no braces, and a backslash only quotes.
static char *to_posix(const char *pattern) {
    Text text;
    FILE *out = text_writer(&text);
    for (const char *at = pattern; *at; at++) {
        const char *first = at + 1 + (at[1] == '^'), *end = *at == '[' && *first ? strchr(first + 1, ']') : NULL;
        if (end) {
            fwrite(at, 1, end - at + 1, out);
            at = end;
            continue;
        }
        bool quoted = *at == '\\' && at[1];
        at += quoted;
        if (strchr(quoted ? "^$.[]()|*+?{}\\" : "{}", *at)) fputc('\\', out);
        fputc(*at, out);
    }
    fclose(out);
    return text.bytes;
}

// The first pattern that matches, or NULL.
static const char *first_match(Test *test, const Words *patterns, Text output) {
    for (size_t i = 0; i < patterns->count; i++) {
        char *posix = to_posix(patterns->items[i]);
        regex_t pattern;
        int error = regcomp(&pattern, posix, REG_EXTENDED | REG_NOSUB);
        free(posix);
        if (error) {
            test_condemn(test, VERDICT_FAILED, formatted("cannot use the regular expression %s", patterns->items[i]));
            return NULL;
        }
        error = regexec(&pattern, output.bytes, 1, &(regmatch_t){0, (regoff_t)output.size}, REG_STARTEND);
        regfree(&pattern);
        if (!error) return patterns->items[i];
    }
    return NULL;
}

// Leaving aside whether that is expected.
static char *describe_failure(Test *test, int status, Text output) {
    const Listing *listing = test->listing;
    const char *forbidden = first_match(test, &listing->failing, output);
    if (forbidden) return formatted("its output matches %s", forbidden);
    if (listing->passing.count)
        return first_match(test, &listing->passing, output)
                   ? NULL
                   : formatted("its output does not match %s", listing->passing.items[0]);
    if (status) return formatted("exit status %d, expected 0", status);
    return listing->speaks_tap ? cases_complaint(&test->cases) : NULL;
}

void listed_judge(Test *test, int status, Text output) {
    const Listing *listing = test->listing;
    const char *skipping = first_match(test, &listing->skipping, output);
    if (skipping) test_condemn(test, VERDICT_SKIPPED, formatted("its output matches %s", skipping));
    if (status == listing->skip_status) test_condemn(test, VERDICT_SKIPPED, formatted("exit status %d", status));
    char *failure = describe_failure(test, status, output);
    bool excusable = !listing->from_meson || (listing->speaks_tap ? !status : status != MESON_HARD_ERROR);
    if (failure && listing->will_fail && excusable)
        free(failure);
    else if (failure)
        test_condemn(test, VERDICT_FAILED, failure);
    else if (listing->speaks_tap && cases_all_skipped(&test->cases))
        test_condemn(test, VERDICT_SKIPPED, formatted("all its cases are skipped"));
    else if (listing->will_fail)
        test_condemn(test, VERDICT_FAILED, formatted("it passed, but is expected to fail"));
}
