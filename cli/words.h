// A list of strings that it owns. It ends with NULL, as a command line does, unless it is empty.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Words {
    char **items;
    size_t count, room;
} Words;

void words_add(Words *words, const char *word);
void words_take(Words *words, char *word); // which the list will free
bool words_contain(const Words *words, const char *word);
const char *words_shared(const Words *a, const Words *b); // one that is in both, or NULL
void words_free(Words *words);

// Adds one word, with `folder` in the place of each {dir}.
void words_add_expanded(Words *words, const char *word, const char *folder);

// Adds the words of a text that is quoted and commented as for a shell, with `folder` in the place of each {dir}.
// Gives 0, or the number of the line on which a quotation starts that never ends.
unsigned words_split(Words *words, const char *text, const char *folder);
