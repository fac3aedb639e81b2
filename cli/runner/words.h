// A list of strings that it owns. It ends with NULL, as a command line does, unless it is empty.
#pragma once

#include <stddef.h>

typedef struct Words {
    char **items;
    size_t count;
} Words;

void words_add(Words *words, const char *word);
void words_free(Words *words);

// Adds the words of a text that is quoted and commented as for a shell, with `folder` in the place of each {dir}.
// Gives 0, or the number of the line on which a quotation starts that never ends.
unsigned words_split(Words *words, const char *text, const char *folder);
