#include "cli/environment.h"

#include "base/allocate.h"
#include "base/array.h"

#include <string.h>

static void resize(Environment *environment, size_t count) {
    if (!ARRAY_RESERVE(environment->entries, count + 1, &environment->room)) out_of_memory();
    environment->count = count;
    environment->entries[count] = NULL;
}

char **environment_entries(Environment *environment) {
    resize(environment, environment->count);
    return environment->entries;
}

void environment_unset(Environment *environment, const char *name, size_t length) {
    size_t kept = 0;
    for (size_t i = 0; i < environment->count; i++) {
        char *old = environment->entries[i];
        if (strncmp(old, name, length) != 0 || old[length] != '=')
            environment->entries[kept++] = old;
        else
            free(old);
    }
    resize(environment, kept);
}

void environment_set(Environment *environment, const char *entry, size_t length) {
    char *copy = allocated(strndup(entry, length));
    environment_unset(environment, copy, strcspn(copy, "="));
    resize(environment, environment->count + 1);
    environment->entries[environment->count - 1] = copy;
}

void environment_add_all(Environment *environment, char *const *entries) {
    for (; *entries; entries++) environment_set(environment, *entries, strlen(*entries));
}
