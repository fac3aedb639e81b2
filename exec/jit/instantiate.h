// From an op to nodes, by its instruction's template.
#pragma once

#include "exec/jit/vector/stretch.h"

// Whether the build has made templates at all.
bool templates_exist(void);

// If not, its handler must be called. Code of the first level does that for all HVX ops.
bool has_template(const Target *target, const Op *op, Origin origin);

const Template *scalar_template(const Row *row);
const TemplateStep *template_steps_of(const Template *template);

// The value of a step that has no effect and loads nothing, from those of its operands.
Ref pure_step(TraceBuilder *builder, const Op *op, const TemplateStep *step, const Ref operands[3]);

// Under which the op runs.
Condition guard_of(TraceBuilder *builder, const Row *row, const Op *op);

// What a branch has decided.
typedef struct Decision {
    Condition taken;
    Ref target;
} Decision;

Decision instantiate(TraceBuilder *builder, StretchBuilder *stretch, const Op *op, Origin origin);
