#include "cli/runner/test.h"

#include "cli/runner/layout.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct Companion {
    char *path; // from the working directory, or NULL if there is no such file
    Text text;
    bool changed; // by normalising it
} Companion;

void test_condemn(Test *test, Verdict verdict, char *reason) {
    if (test->reason) {
        free(reason);
        return;
    }
    test->verdict = verdict;
    test->reason = reason;
}

static void refuse_both(Test *test, const char *one, const char *other) {
    test_condemn(test, VERDICT_BROKEN, formatted("there is both %s and %s: keep one", one, other));
}

// To read such a file could hold the runner, and so every test, for ever.
static bool is_endless(const char *path) {
    struct stat file, null;
    if (stat(path, &file) != 0 || S_ISREG(file.st_mode) || S_ISDIR(file.st_mode)) return false;
    return !S_ISCHR(file.st_mode) || stat("/dev/null", &null) != 0 || file.st_rdev != null.st_rdev;
}

static Companion read_bytes(Test *test, const char *suffix) {
    Words paths = {0};
    find_companions(test->name, suffix, &paths);
    if (paths.count > 1) refuse_both(test, paths.items[0], paths.items[1]);
    Companion file = {.path = paths.count ? allocated(strdup(paths.items[0])) : NULL};
    words_free(&paths);
    if (file.path && is_endless(file.path)) {
        test_condemn(test, VERDICT_BROKEN, formatted("%s is a pipe or a device: make it a regular file", file.path));
        return file;
    }
    if (file.path) file.text = text_read(file.path);
    if (file.path && !file.text.bytes)
        test_condemn(test, VERDICT_BROKEN, formatted("%s: %s", file.path, strerror(errno)));
    return file;
}

static Companion read_text(Test *test, const char *suffix, const char *advice) {
    Companion file = read_bytes(test, suffix);
    if (!file.text.bytes) return file;
    if (strlen(file.text.bytes) != file.text.size)
        test_condemn(test, VERDICT_BROKEN, formatted("%s holds NUL bytes: save it as UTF-8%s", file.path, advice));
    file.changed = text_normalise(&file.text);
    return file;
}

static void release(Companion file) {
    free(file.path);
    free(file.text.bytes);
}

// Input and output come as text, or as exact bytes under a second name.
static Companion read_stream(Test *test, const char *suffix, const char *exact_suffix, bool *exact) {
    Companion text = read_text(test, suffix, ", or add .bin to its name if it is not text");
    Companion bytes = read_bytes(test, exact_suffix);
    if (text.path && bytes.path) refuse_both(test, text.path, bytes.path);
    *exact = bytes.path;
    release(*exact ? text : bytes);
    return *exact ? bytes : text;
}

static void read_streams(Test *test, const Settings *settings) {
    bool exact;
    Companion input = read_stream(test, ".stdin", ".stdin.bin", &exact);
    if (input.path) test->input_path = formatted("%s/%s", test->folder, file_name(input.path));
    test->input_normalised = input.changed;
    if (input.changed || settings->sandbox) test->input = input.text, input.text.bytes = NULL;
    release(input);
    Companion output = read_stream(test, ".stdout", ".stdout.bin", &test->expected_exactly);
    test->expected = output.text;
    free(output.path);
}

static void read_words(Test *test, const char *suffix, const char *folder, Words *words) {
    Companion file = read_text(test, suffix, "");
    unsigned line = file.text.bytes ? words_split(words, file.text.bytes, folder) : 0;
    if (line) test_condemn(test, VERDICT_BROKEN, formatted("%s:%u: a quotation does not end", file.path, line));
    release(file);
}

static void read_status(Test *test) {
    Companion file = read_text(test, ".status", "");
    if (file.text.bytes) {
        Words words = {0};
        char *end = NULL;
        bool one_word = !words_split(&words, file.text.bytes, "") && words.count == 1;
        long status = one_word && isdigit((unsigned char)*words.items[0]) ? strtol(words.items[0], &end, 10) : -1;
        if (status < 0 || status > UINT8_MAX || *end)
            test_condemn(test, VERDICT_BROKEN, formatted("%s must hold one number from 0 to 255", file.path));
        test->expected_status = (int)status;
        words_free(&words);
    }
    release(file);
}

static char *seed_option(const Test *test, const Settings *settings) {
    return formatted("--schedule-seed=%" PRIu64, settings->schedule_seed + test->run);
}

void test_begin_command(Test *test, const Settings *settings) {
    words_add(&test->command, "hexsim");
    words_take(&test->command, formatted("--timeout=%s", settings->timeout));
    if (counts_packets(settings)) words_add(&test->command, "--deterministic");
    if (settings->gate.kind == TABLE_CYCLES) words_add(&test->command, "--timing");
    if (settings->repeat == 1 && !settings->schedule_seed) return;
    test->seed_index = test->command.count;
    words_take(&test->command, seed_option(test, settings));
}

void test_add_options(Test *test, const Settings *settings, const char *folder) {
    for (size_t i = 0; i < settings->hexsim_options.count; i++)
        words_add_expanded(&test->command, settings->hexsim_options.items[i], folder);
}

void test_add_program(Test *test, const Settings *settings, char *path) {
    if (settings->sandbox) words_take(&test->command, formatted("--sandbox=%s", settings->sandbox)); // the last holds
    test->program_index = test->command.count;
    words_take(&test->command, path);
}

static void build_command(Test *test, const Settings *settings, const char *folder) {
    Words *command = &test->command;
    test_begin_command(test, settings);
    test_add_options(test, settings, folder);
    read_words(test, ".options", folder, command);
    test_add_program(test, settings, formatted("%s/%s", folder, file_name(test->name)));
    const char *inside = settings->sandbox ? within_sandbox(settings, test->folder) : NULL;
    read_words(test, ".args", !inside ? folder : *inside ? inside : "/", command);
}

static bool find_folder(Test *test) {
    char *folder = formatted("%.*s.", (int)(file_name(test->name) - test->name), test->name);
    test->folder = realpath(folder, NULL);
    if (!test->folder && errno == ENOMEM) out_of_memory();
    if (!test->folder) test_condemn(test, VERDICT_BROKEN, formatted("cannot reach its folder: %m"));
    free(folder);
    return test->folder;
}

void test_prepare(Test *test, const Settings *settings) {
    test->skip_status = settings->skip_status;
    char *fault = explain_stray(test->name);
    if (fault) test_condemn(test, VERDICT_BROKEN, fault);
    if (test->reason || !find_folder(test)) return;
    build_command(test, settings, counts_packets(settings) ? FOLDER_LINK : test->folder);
    read_streams(test, settings);
    read_status(test);
}

void test_list_inputs(const char *name, const Settings *settings, Words *paths) {
    Test test = {.name = name};
    words_add(paths, name);
    find_companions(name, NULL, paths);
    if (find_folder(&test)) build_command(&test, settings, test.folder);
    for (size_t i = test.program_index + 1; i < test.command.count; i++) {
        const char *word = test.command.items[i]; // outside a sandbox, a relative path leads into the scratch folder
        if (settings->sandbox || strchr(word, '/')) words_add(paths, word);
    }
    test_release(&test);
}

void test_repeat(Test *test, const Settings *settings) {
    test->run++;
    free(test->output.bytes);
    free(test->errors.bytes);
    test->output = test->errors = (Text){0};
    cases_release(&test->cases);
    if (!test->seed_index) return;
    free(test->command.items[test->seed_index]);
    test->command.items[test->seed_index] = seed_option(test, settings);
}

void test_release(Test *test) {
    cases_release(&test->cases);
    words_free(&test->command);
    words_free(&test->notices);
    void *owned[] = {test->folder,           test->input_path,   test->input.bytes,  test->expected.bytes, test->reason,
                     test->difference.bytes, test->output.bytes, test->errors.bytes, test->artefacts};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++) free(owned[i]);
}
