// From an op to nodes, by its instruction's template.
#pragma once

#include "exec/jit/builder.h"

// Whether the build has made templates at all.
bool templates_exist(void);

// If not, its handler must be called.
bool has_template(const Op *op, Origin origin);

// What a branch has decided.
typedef struct Decision {
    Condition taken;
    Ref target;
} Decision;

Decision instantiate(TraceBuilder *builder, const Op *op, Origin origin);
