#include "cli/runner/listing.h"

#include <stdlib.h>
#include <string.h>

void listing_free(Listing *listing) {
    if (!listing) return;
    Words *lists[] = {&listing->command,  &listing->variables,      &listing->passing, &listing->failing,
                      &listing->skipping, &listing->required_files, &listing->depends, &listing->locks,
                      &listing->sets_up,  &listing->cleans_up,      &listing->needs,   &listing->attached_files};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) words_free(lists[i]);
    free(listing->directory);
    free(listing);
}

const char *listing_variable(const Listing *listing, const char *name, size_t length) {
    for (size_t i = listing->variables.count; i--;) {
        const char *entry = listing->variables.items[i];
        if (strcspn(entry, "=") == length && !strncmp(entry, name, length)) return entry;
    }
    return NULL;
}

bool listing_must_wait(const Listing *listing, const char *running_name, const Listing *running) {
    if (!listing || !running) return false;
    return listing->serial || running->serial || words_contain(&listing->depends, running_name) ||
           words_shared(&listing->locks, &running->locks);
}
