// The text of source files.
#pragma once

#include "loader/lines.h"

#include <stdio.h>
#include <string.h>

// Where to look for sources that are not where they were compiled. It starts as zeros.
typedef struct SourceMap {
    struct SourceRule *first;
} SourceMap;

// A path that starts with `from` is looked for under `to`. With `from` NULL, `to` is searched for the ends of any path.
void source_map_add(SourceMap *map, const char *from, const char *to);
void source_map_clear(SourceMap *map);

// Prints those of the lines from `first` to `last` that exist, of the file that `row` names. False if there are none.
bool print_source(const SourceMap *map, const SourceLine *row, unsigned first, unsigned last, unsigned marked,
                  FILE *out);
