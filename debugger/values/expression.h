// C's expressions over registers, variables and memory, with lanes (v1.h), ranges (a[2..5]) and repeats (*p@4).
#pragma once

#include "debugger/values/variables.h"

// Evaluates as much of the text as is an expression, and leaves *text after it. These give false on an error.
bool expression_prefix(Scope *scope, const char **text, Value *value);

bool expression_value(Scope *scope, const char *text, Value *value);
bool expression_number(Scope *scope, const char *text, uint64_t *number); // an array stands for its address

// The number of that type which the expression gives when it is assigned to one.
bool expression_as(Scope *scope, const char *text, const Type *type, uint64_t *bits);

// Replaces a C++ reference by what it refers to.
bool follow_reference(Scope *scope, Value *value);

// The type that the text names, or else that of the expression, whose variables need have no values.
bool expression_type(Scope *scope, const char *text, Type *type, bool *is_type_name);

// All that an expression may name.
void visit_names(const Scope *scope, NameVisitor *visit, void *context);
