// The code that the linker has dropped because nothing uses it. Its lines and functions are still in the DWARF.
#pragma once

#include "loader/lines.h"

// `function` is NULL for a line, and otherwise the name of one that is declared there. Either may come several times.
typedef void DroppedVisitor(void *context, const SourceLine *line, const char *function);

// Leaves out further copies of a function that the image has, as of an inline one that several units define.
// A lack of memory is noted as the image's omission.
void visit_dropped_code(Image *image, DroppedVisitor *visit, void *context);
