// Records with padding and unset bit fields are made, copied, sorted and freed.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 500, ROUNDS = 300 };

typedef struct Record {
    char tag;
    unsigned key;
    unsigned kind : 3, unset : 9;
    char name[21];
} Record;

static int by_key(const void *a, const void *b) { return (int)(((const Record *)a)->key - ((const Record *)b)->key); }

int main(void) {
    static Record sorted[COUNT], *made[COUNT];
    unsigned state = 1, hash = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < COUNT; i++) {
            Record *record = made[i] = malloc(sizeof *record);
            record->key = (state = state * 1664525 + 1013904223) >> 8;
            record->tag = 'r', record->kind = i & 7;
            strcpy(record->name, "a record" + i % 8); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
        }
        for (int i = 0; i < COUNT; i++) sorted[i] = *made[i], free(made[i]);
        qsort(sorted, COUNT, sizeof *sorted, by_key);
        for (int i = 0; i < COUNT; i++) hash = hash * 31 + sorted[i].kind + (unsigned)strlen(sorted[i].name);
    }
    printf("%08x\n", hash);
}
