// From an op to nodes, by its instruction's template.
#pragma once

#include "exec/jit/vector/stretch.h"

// Whether the build has made templates at all.
bool templates_exist(void);

// If not, its handler must be called. Code of the first level does that for all HVX ops.
bool has_template(const Target *target, const Op *op, Origin origin);

// What a branch has decided.
typedef struct Decision {
    Condition taken;
    Ref target;
} Decision;

Decision instantiate(TraceBuilder *builder, StretchBuilder *stretch, const Op *op, Origin origin);
