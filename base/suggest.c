#include "base/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum { LONGEST_NAME = 100 };

Suggestion suggestion_for(const char *typed) { return (Suggestion){typed, 2 + strlen(typed) / 5, ""}; }

// How many letters must be added, dropped, changed or swapped with a neighbour. Case is ignored.
static unsigned distance_between(const char *a, size_t a_length, const char *b, size_t b_length) {
    unsigned char steps[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            unsigned best = i + j;
            if (i && j) {
                bool differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
                unsigned added_or_dropped = MIN(steps[i - 1][j], steps[i][j - 1]) + 1U;
                best = MIN(added_or_dropped, steps[i - 1][j - 1] + (unsigned)differs);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, steps[i - 2][j - 2] + 1U);
            steps[i][j] = best;
        }
    }
    return steps[a_length][b_length];
}

void suggestion_consider(void *context, const char *name) {
    Suggestion *suggestion = context;
    size_t typed_length = strlen(suggestion->typed), length = strlen(name);
    if (typed_length > LONGEST_NAME || length > LONGEST_NAME) return;
    unsigned distance = distance_between(suggestion->typed, typed_length, name, length);
    if (distance >= suggestion->distance || distance >= length) return;
    suggestion->distance = distance;
    snprintf(suggestion->text, sizeof suggestion->text, " Did you mean \"%s\"?", name);
}
