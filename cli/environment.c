#include "cli/environment.h"

#include "base/allocate.h"
#include "base/array.h"

#include <string.h>

char **environment_entries(Environment *environment) {
    if (!ARRAY_RESERVE(environment->entries, environment->count + 1, &environment->room)) out_of_memory();
    environment->entries[environment->count] = NULL;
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
    environment->count = kept;
}

void environment_set(Environment *environment, const char *entry, size_t length) {
    char *copy = allocated(strndup(entry, length));
    environment_unset(environment, copy, strcspn(copy, "="));
    char **entries = environment_entries(environment);
    entries[environment->count++] = copy;
}

void environment_add_all(Environment *environment, char *const *entries) {
    for (; *entries; entries++) environment_set(environment, *entries, strlen(*entries));
}
