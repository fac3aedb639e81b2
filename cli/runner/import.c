#include "cli/runner/import.h"

#include "cli/test_table.h"
#include "cli/text.h"
#include "cli/values.h"

#include <errno.h>
#include <jansson.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// Meson's own JSON leaves out expected failures and the wrapper, so its Python prints the list in CTest's form.
static const char meson_script[] =
    "def describe(test):\n"
    "    import os, shlex\n"
    "    wrapper = test.exe_wrapper.get_command() if test.exe_wrapper else []\n"
    "    wrapped = test.is_cross_built and test.needs_exe_wrapper and test.cmd_is_built\n"
    "    values = test.env.get_env(dict(os.environ))\n"
    "    variables = [name + '=' + values[name] for name in test.env.get_env({})]\n"
    "    variables += ['MESON_EXE_WRAPPER=' + shlex.join(wrapper)] * bool(wrapper and not wrapped)\n"
    "    properties = dict(MESON=True, TAP=str(test.protocol) == 'tap', WILL_FAIL=bool(test.should_fail),\n"
    "                      RUN_SERIAL=not test.is_parallel, TIMEOUT=test.timeout, SKIP_RETURN_CODE=77,\n"
    "                      ENVIRONMENT=variables, WORKING_DIRECTORY=test.workdir or os.getcwd())\n"
    "    return dict(name=test.name, command=wrapper * bool(wrapped) + test.fname + test.cmd_args,\n"
    "                properties=[dict(name=name, value=value) for name, value in properties.items()])\n"
    "import json, pickle\n"
    "tests = pickle.load(open('meson-private/meson_test_setup.dat', 'rb'))\n"
    "print(json.dumps(dict(version=dict(major=1), tests=list(map(describe, tests)))))\n";

static json_t *ask(char *const *command, const char *folder, const char *landmark) {
    char *path = formatted("%s/%s", folder, landmark);
    if (access(path, R_OK) != 0) usage_error("%s is not a build folder with tests: %s: %m", folder, path);
    free(path);
    int answer = text_descriptor((Text){0}), status;
    if (answer < 0) usage_error("cannot run %s: %m", *command);
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) || posix_spawn_file_actions_adddup2(&actions, answer, STDOUT_FILENO) ||
        posix_spawn_file_actions_addchdir_np(&actions, folder))
        out_of_memory();
    signal(SIGCHLD, SIG_DFL); // if it is ignored, the status is lost
    pid_t process;
    int error = posix_spawnp(&process, *command, &actions, NULL, command, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error) usage_error("cannot run %s: %s", *command, strerror(error));
    if (waitpid(process, &status, 0) != process || status != 0)
        usage_error("%s could not list the tests in %s", *command, folder);
    lseek(answer, 0, SEEK_SET);
    FILE *in = allocated(fdopen(answer, "r"));
    json_error_t problem;
    json_t *list = json_loadf(in, 0, &problem);
    fclose(in);
    if (!list) usage_error("cannot read the list that %s gives for %s: %s", *command, folder, problem.text);
    if (json_integer_value(json_object_get(json_object_get(list, "version"), "major")) != 1)
        usage_error("this hexsim-test reads only version 1 of the lists of %s", *command);
    return list;
}

static const json_t *property(const json_t *test, const char *name) {
    const json_t *properties = json_object_get(test, "properties");
    for (size_t i = 0; i < json_array_size(properties); i++) {
        const json_t *pair = json_array_get(properties, i);
        if (!strcmp(json_string_value(json_object_get(pair, "name")) ?: "", name))
            return json_object_get(pair, "value");
    }
    return NULL;
}

static Words words_of(const json_t *array) {
    Words words = {0};
    for (size_t i = 0; i < json_array_size(array); i++)
        words_add(&words, json_string_value(json_array_get(array, i)) ?: "");
    return words;
}

// The variable's new entry after NAME=OPERATION:VALUE, for the caller to free. `unmodified` is what a reset goes back
// to.
static char *modify(const Listing *listing, const Listing *unmodified, const char *change) {
    int length = (int)strcspn(change, "=");
    const char *operation = change + length + (change[length] == '='), *colon = strchr(operation, ':');
    if (!colon) usage_error("ENVIRONMENT_MODIFICATION needs NAME=OPERATION:VALUE, not '%s'", change);
    char *name = formatted("%.*s", length, change), *entry;
    bool resets = !strncmp(operation, "reset:", strlen("reset:")),
         appends = memmem(operation, colon - operation, "_append", 7);
    const char *own = listing_variable(resets ? unmodified : listing, name, length);
    const char *old = !own ? getenv(name) : own[length] ? own + length + 1 : NULL;
    const char *separator = !old || !*old ? "" : *operation == 'p' ? ":" : *operation == 'c' ? ";" : "";
    if (*operation == 'u' || (resets && !old))
        entry = formatted("%s", name);
    else if (resets || !strncmp(operation, "set:", strlen("set:")))
        entry = formatted("%s=%s", name, resets ? old : colon + 1);
    else
        entry = formatted("%s=%s%s%s", name, appends ? old ?: "" : colon + 1, separator, appends ? colon + 1 : old ?: "");
    free(name);
    return entry;
}

static void modify_variables(Listing *listing, const json_t *test) {
    Listing unmodified = {.variables = words_of(property(test, "ENVIRONMENT"))};
    Words changes = words_of(property(test, "ENVIRONMENT_MODIFICATION"));
    for (size_t i = 0; i < changes.count; i++)
        words_take(&listing->variables, modify(listing, &unmodified, changes.items[i]));
    words_free(&changes);
    words_free(&unmodified.variables);
}

static Listing *listing_of(const json_t *test, const char *folder) {
    const json_t *skip_status = property(test, "SKIP_RETURN_CODE");
    Listing *listing = allocated(malloc(sizeof *listing));
    *listing = (Listing){
        .command = words_of(json_object_get(test, "command")),
        .variables = words_of(property(test, "ENVIRONMENT")),
        .timeout = json_number_value(property(test, "TIMEOUT")),
        .skip_status = skip_status ? (int)json_integer_value(skip_status) : -1,
        .will_fail = json_is_true(property(test, "WILL_FAIL")),
        .disabled = json_is_true(property(test, "DISABLED")),
        .serial = json_is_true(property(test, "RUN_SERIAL")),
        .from_meson = json_is_true(property(test, "MESON")),
        .speaks_tap = json_is_true(property(test, "TAP")),
        .passing = words_of(property(test, "PASS_REGULAR_EXPRESSION")),
        .failing = words_of(property(test, "FAIL_REGULAR_EXPRESSION")),
        .skipping = words_of(property(test, "SKIP_REGULAR_EXPRESSION")),
        .required_files = words_of(property(test, "REQUIRED_FILES")),
        .attached_files = words_of(property(test, "ATTACHED_FILES_ON_FAIL")),
        .depends = words_of(property(test, "DEPENDS")),
        .locks = words_of(property(test, "RESOURCE_LOCK")),
        .sets_up = words_of(property(test, "FIXTURES_SETUP")),
        .cleans_up = words_of(property(test, "FIXTURES_CLEANUP")),
        .needs = words_of(property(test, "FIXTURES_REQUIRED")),
    };
    listing->directory = path_from(folder, json_string_value(property(test, "WORKING_DIRECTORY")) ?: ".");
    modify_variables(listing, test);
    return listing;
}

// Both tools allow two tests of one name.
static char *distinct_name(TestTable *taken, const char *name) {
    char *distinct = formatted("%s", name);
    for (unsigned number = 2; table_find(taken, distinct); number++) {
        free(distinct);
        distinct = formatted("%s (%u)", name, number);
    }
    table_add(taken, distinct);
    return distinct;
}

static Suite import(char *const *command, const char *folder, const char *landmark) {
    json_t *list = ask(command, folder, landmark);
    const json_t *tests = json_object_get(list, "tests");
    if (!json_array_size(tests)) usage_error("%s lists no test in %s", *command, folder);
    char *whole = realpath(folder, NULL);
    if (!whole) usage_error("%s: %m", folder);
    Suite suite = {allocated(calloc(json_array_size(tests), sizeof(Entry))), json_array_size(tests)};
    TestTable taken = {0};
    for (size_t i = 0; i < suite.count; i++) {
        const json_t *test = json_array_get(tests, i);
        const char *name = json_string_value(json_object_get(test, "name"));
        suite.entries[i] = (Entry){distinct_name(&taken, name && *name ? name : "unnamed"), listing_of(test, whole)};
    }
    table_release(&taken);
    free(whole);
    json_decref(list);
    return suite;
}

Suite import_ctest(const char *folder) {
    return import((char *[]){"ctest", "--show-only=json-v1", NULL}, folder, "CTestTestfile.cmake");
}

Suite import_meson(const char *folder) {
    return import((char *[]){"meson", "runpython", "-c", (char *)meson_script, NULL}, folder,
                  "meson-private/meson_test_setup.dat");
}
