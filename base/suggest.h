// Finds the name that someone meant.
#pragma once

typedef struct Suggestion {
    const char *typed;
    unsigned distance;
    char text[160]; // ` Did you mean "fir"?`, or "" while nothing is near enough
} Suggestion;

Suggestion suggestion_for(const char *typed);
void suggestion_consider(void *context, const char *name); // the context is a Suggestion
