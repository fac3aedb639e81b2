#include "tests/fuzz/grammar.h"

#include "tests/unit/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 6 };

static void expand(Grammar grammar, Random *random, char letter, unsigned depth, FILE *out) {
    const char *chosen = grammar[(int)letter], *next = chosen;
    for (unsigned count = 2; depth < MAX_DEPTH && (next = strchr(next, '`')); count++)
        if (next++, random_one_in(random, count)) chosen = next;
    for (; *chosen && *chosen != '`'; chosen++)
        if (*chosen == '%' && chosen[1] >= 'A' && chosen[1] <= 'Z')
            expand(grammar, random, *++chosen, depth + 1, out);
        else
            fputc(*chosen, out);
}

static size_t line_end(const uint8_t *data, size_t size, size_t from) {
    const uint8_t *newline = memchr(data + from, '\n', size - from);
    return newline ? (size_t)(newline + 1 - data) : size;
}

size_t mutate_lines(Grammar grammar, uint8_t *data, size_t size, size_t room, unsigned seed) {
    Random random = {seed};
    if (size == 0 || random_one_in(&random, 3)) return LLVMFuzzerMutate(data, size, room);
    if (random_one_in(&random, 8)) data[0] = random_bits(&random);
    size_t start = random_one_in(&random, 4) ? 1 : line_end(data, size, random_below(&random, size));
    size_t rest = random_one_in(&random, 2) ? start : line_end(data, size, start), length;
    char *text;
    FILE *out = open_memstream(&text, &length);
    for (unsigned lines = random_below(&random, 4); lines; lines--) {
        expand(grammar, &random, 'L', 0, out);
        fputc('\n', out);
    }
    fwrite(data + rest, 1, size - rest, out);
    fclose(out);
    if (length > room - start) length = room - start;
    memcpy(data + start, text, length);
    free(text);
    return start + length;
}
