#include "cli/words.h"

#include "cli/text.h"
#include "base/array.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define PLACEHOLDER "{dir}"

void words_take(Words *words, char *word) {
    if (!ARRAY_RESERVE(words->items, words->count + 2, &words->room)) out_of_memory();
    words->items[words->count++] = word;
    words->items[words->count] = NULL;
}

void words_add(Words *words, const char *word) { words_take(words, allocated(strdup(word))); }

bool words_contain(const Words *words, const char *word) {
    for (size_t i = 0; i < words->count; i++)
        if (strcmp(words->items[i], word) == 0) return true;
    return false;
}

const char *words_shared(const Words *a, const Words *b) {
    for (size_t i = 0; i < a->count; i++)
        if (words_contain(b, a->items[i])) return a->items[i];
    return NULL;
}

void words_free(Words *words) {
    for (size_t i = 0; i < words->count; i++) free(words->items[i]);
    free(words->items);
    *words = (Words){0};
}

void words_add_expanded(Words *words, const char *word, const char *folder) {
    Text text;
    FILE *out = text_writer(&text);
    for (const char *found; (found = strstr(word, PLACEHOLDER)); word = found + strlen(PLACEHOLDER))
        fprintf(out, "%.*s%s", (int)(found - word), word, folder);
    fputs(word, out);
    fclose(out);
    words_take(words, text.bytes);
}

// Gives the end of the word, or its quotation mark that has no partner.
static const char *copy_word(const char *at, const char *folder, FILE *out) {
    const char *quote = NULL;
    for (; *at && (quote || !isspace((unsigned char)*at)); at++) {
        if (quote ? *at == *quote : *at == '"' || *at == '\'') {
            quote = quote ? NULL : at;
        } else if (*at == '\\' && at[1] && (!quote || (*quote == '"' && strchr("\"\\$`\n", at[1])))) {
            if (*++at != '\n') fputc(*at, out);
        } else if (strncmp(at, PLACEHOLDER, strlen(PLACEHOLDER)) == 0) {
            fputs(folder, out);
            at += strlen(PLACEHOLDER) - 1;
        } else {
            fputc(*at, out);
        }
    }
    return quote ?: at;
}

static unsigned line_of(const char *text, const char *place) {
    unsigned line = 1;
    for (; text < place; text++) line += *text == '\n';
    return line;
}

unsigned words_split(Words *words, const char *text, const char *folder) {
    for (const char *at = text; *at;) {
        if (isspace((unsigned char)*at) || (at[0] == '\\' && at[1] == '\n')) {
            at++;
        } else if (*at == '#') {
            at += strcspn(at, "\r\n");
        } else {
            Text word;
            FILE *out = text_writer(&word);
            at = copy_word(at, folder, out);
            fclose(out);
            words_take(words, word.bytes);
            if (*at == '"' || *at == '\'') return line_of(text, at);
        }
    }
    return 0;
}
