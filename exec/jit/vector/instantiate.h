// From an HVX op to nodes, by the vector steps of its template.
#pragma once

#include "exec/jit/vector/stretch.h"

// NULL if its handler must be called.
const VectorTemplate *vector_template(const Target *target, const Row *row);

// `scalars` has the values of the template's scalar steps.
void instantiate_vectors(StretchBuilder *stretch, const VectorTemplate *template, const Op *op, bool is_probe,
                         Condition guard, const Ref *scalars);
