#include "cli/runner/reproduction.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

// The hexsim that was built or installed with this program.
static void put_simulator(FILE *out) {
    char *runner = realpath((const char *)getauxval(AT_EXECFN), NULL);
    char *simulator = runner ? formatted("%s/hexsim", dirname(runner)) : NULL;
    put_word(simulator ?: "hexsim", out);
    free(simulator);
    free(runner);
}

// If that word of the command gives the test a variable as the runner has it: its name, for the caller to free.
static char *inherited_variable(const Test *test, size_t index) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    const char *word = test->command.items[index];
    if (index >= test->program_index || strncmp(word, VARIABLE_OPTION, strlen(VARIABLE_OPTION)) != 0) return NULL;
    word += strlen(VARIABLE_OPTION);
    const char *rest = word + strspn(word, letters);
    char *name = allocated(strndup(word, rest - word));
    const char *value = getenv(name);
    if (value && (!*rest || (*rest == '=' && strcmp(rest + 1, value) == 0))) return name;
    free(name);
    return NULL;
}

static void put_empty_environment(const Test *test, FILE *out) {
    fputs("env -i ", out);
    for (size_t i = 1; i < test->program_index; i++) {
        char *name = inherited_variable(test, i);
        if (name) fprintf(out, "%s=\"$%s\" ", name, name);
        free(name);
    }
}

static void put_host_command(const Test *test, FILE *out) {
    const Words *variables = &test->listing->variables;
    fputs("env", out);
    for (size_t i = 0; i < variables->count; i++) {
        const char *entry = variables->items[i];
        if (strchr(entry, '=')) fputc(' ', out), put_word(entry, out);
    }
    for (size_t i = 0; i < test->command.count; i++) fputc(' ', out), put_word(test->command.items[i], out);
    fputs(" </dev/null)", out);
}

static void put_listed_start(const Test *test, FILE *out) {
    const Words *variables = &test->listing->variables;
    fputs("(cd ", out);
    put_word(test->folder, out);
    fputs(" && ", out);
    for (size_t i = 0; i < variables->count; i++) {
        if (strchr(variables->items[i], '=')) continue;
        fputs("unset ", out);
        put_word(variables->items[i], out);
        fputs(" && ", out);
    }
}

void put_reproduction(const Test *test, const Settings *settings, FILE *out) {
    if (test->listing)
        put_listed_start(test, out);
    else
        fputs("(cd \"$(mktemp -d)\" && ", out);
    if (test->listing && test->on_host) {
        put_host_command(test, out);
        return;
    }
    if (counts_packets(settings) && !test->listing) {
        fputs("ln -s ", out);
        put_word(test->folder, out);
        fputs(" " FOLDER_LINK " && ", out);
    }
    if (test->input_normalised) {
        fputs("sed '1s/^\\xef\\xbb\\xbf//; s/\\r$//; $a\\' ", out); // as text_normalise
        put_word(test->input_path, out);
        fputs(" | ", out);
    }
    if (counts_packets(settings) || settings->artefacts) put_empty_environment(test, out);
    put_simulator(out);
    for (size_t i = 1; i < test->command.count; i++) {
        char *name = inherited_variable(test, i);
        fputs(name ? " " VARIABLE_OPTION : " ", out);
        put_word(name ?: test->command.items[i], out);
        free(name);
    }
    if (!test->input_normalised) {
        fputs(" <", out);
        put_word(test->input_path ?: "/dev/null", out);
    }
    fputc(')', out);
}
