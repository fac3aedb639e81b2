#include "cli/runner/test.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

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

static const char *file_name(const char *path) { return strrchr(path, '/') ? strrchr(path, '/') + 1 : path; }

// A link that leads nowhere counts, so that it is reported.
static char *find_companion(const char *program, const char *suffix) {
    const char *extension = strrchr(file_name(program), '.');
    size_t lengths[] = {strlen(program), extension && strcmp(extension, ".elf") == 0 ? extension - program : 0};
    for (unsigned i = 0; i < 2 && lengths[i]; i++) {
        char *path = formatted("%.*s%s", (int)lengths[i], program, suffix);
        if (faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0) return path;
        free(path);
    }
    return NULL;
}

static Companion read_bytes(Test *test, const char *suffix) {
    Companion file = {.path = find_companion(test->name, suffix)};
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
    if (text.path && bytes.path)
        test_condemn(test, VERDICT_BROKEN, formatted("there is both %s and %s: keep one", text.path, bytes.path));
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

static void add_formatted(Words *words, char *word) {
    words_add(words, word);
    free(word);
}

static void build_command(Test *test, const Settings *settings) {
    const char *folder = counts_packets(settings) ? FOLDER_LINK : test->folder;
    Words *command = &test->command;
    words_add(command, "hexsim");
    add_formatted(command, formatted("--timeout=%s", settings->timeout));
    if (counts_packets(settings)) words_add(command, "--deterministic");
    for (size_t i = 0; i < settings->hexsim_options.count; i++) words_add(command, settings->hexsim_options.items[i]);
    read_words(test, ".options", folder, command);
    if (settings->sandbox) add_formatted(command, formatted("--sandbox=%s", settings->sandbox)); // the last one holds
    test->program_index = command->count;
    add_formatted(command, formatted("%s/%s", folder, file_name(test->name)));
    const char *inside = settings->sandbox ? within_sandbox(settings, test->folder) : NULL;
    read_words(test, ".args", !inside ? folder : *inside ? inside : "/", command);
}

void test_prepare(Test *test, const Settings *settings) {
    char *folder = formatted("%.*s.", (int)(file_name(test->name) - test->name), test->name);
    test->folder = realpath(folder, NULL);
    free(folder);
    if (!test->folder) {
        test_condemn(test, VERDICT_BROKEN, formatted("cannot reach its folder: %s", strerror(errno)));
        return;
    }
    build_command(test, settings);
    read_streams(test, settings);
    read_status(test);
}

void test_release(Test *test) {
    words_free(&test->command);
    void *owned[] = {test->folder, test->input_path,       test->input.bytes,  test->expected.bytes,
                     test->reason, test->difference.bytes, test->output.bytes, test->errors.bytes};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++) free(owned[i]);
}

// The hexsim that was built or installed with this program.
static void put_simulator(FILE *out) {
    char *runner = realpath((const char *)getauxval(AT_EXECFN), NULL);
    char *simulator = runner ? formatted("%s/hexsim", dirname(runner)) : NULL;
    put_word(simulator ?: "hexsim", out);
    free(simulator);
    free(runner);
}

void test_put_command(const Test *test, const Settings *settings, FILE *out) {
    fputs("(cd \"$(mktemp -d)\" && ", out);
    if (counts_packets(settings)) {
        fputs("ln -s ", out);
        put_word(test->folder, out);
        fputs(" " FOLDER_LINK " && ", out);
    }
    if (test->input_normalised) {
        fputs("sed '1s/^\\xef\\xbb\\xbf//; s/\\r$//; $a\\' ", out); // as text_normalise
        put_word(test->input_path, out);
        fputs(" | ", out);
    }
    if (counts_packets(settings)) fputs("env -i ", out);
    put_simulator(out);
    for (size_t i = 1; i < test->command.count; i++) {
        fputc(' ', out);
        put_word(test->command.items[i], out);
    }
    if (!test->input_normalised) {
        fputs(" <", out);
        put_word(test->input_path ?: "/dev/null", out);
    }
    fputc(')', out);
}
