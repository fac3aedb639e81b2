#include "cli/runner/words.h"

#include "cli/runner/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void words_add(Words *words, const char *word) {
    if (__builtin_popcountl(words->count + 1) == 1)
        words->items = allocated(reallocarray(words->items, 2 * (words->count + 1), sizeof *words->items));
    words->items[words->count++] = allocated(strdup(word));
    words->items[words->count] = NULL;
}

void words_free(Words *words) {
    for (size_t i = 0; i < words->count; i++) free(words->items[i]);
    free(words->items);
    *words = (Words){0};
}

// Gives the end of the word, or its quotation mark that has no partner.
static const char *copy_word(const char *at, const char *folder, FILE *out) {
    static const char placeholder[] = "{dir}";
    const char *quote = NULL;
    for (; *at && (quote || !isspace((unsigned char)*at)); at++) {
        if (quote ? *at == *quote : *at == '"' || *at == '\'') {
            quote = quote ? NULL : at;
        } else if (*at == '\\' && at[1] && (!quote || (*quote == '"' && strchr("\"\\$`\n", at[1])))) {
            if (*++at != '\n') fputc(*at, out);
        } else if (strncmp(at, placeholder, strlen(placeholder)) == 0) {
            fputs(folder, out);
            at += strlen(placeholder) - 1;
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
            words_add(words, word.bytes);
            free(word.bytes);
            if (*at == '"' || *at == '\'') return line_of(text, at);
        }
    }
    return 0;
}
