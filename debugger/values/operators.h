// What the operators of expressions do to values. An error ends the whole evaluation.
#pragma once

#include "debugger/values/variables.h"

#include <setjmp.h>

typedef struct Evaluation {
    Scope *scope;
    const char *next; // of the text
    unsigned nesting;
    unsigned members; // that the search for one has looked at
    jmp_buf escape;
} Evaluation;

__attribute__((format(printf, 2, 3), noreturn)) void give_up(Evaluation *e, const char *format, ...);

Value integer_value(uint64_t number, BaseKind kind, uint32_t size);
Value float_value(double number, uint32_t size);

// A number or pointer, with its value in `bits`.
Value fetch(Evaluation *e, Value value);
bool is_true(Evaluation *e, Value value);
uint64_t whole_number(Evaluation *e, Value value);
Value convert(Evaluation *e, Value value, Type type);

// Operators of two characters are told by both.
#define PAIR(first, second) ((first) << 8 | (second))
Value apply_unary(Evaluation *e, char symbol, Value value);
Value apply_binary(Evaluation *e, int symbol, Value left, Value right);

Value element_of(Evaluation *e, Value value, int64_t index);
Value repeat(Evaluation *e, Value first, int64_t count);

// What a C++ reference refers to; any other value stays as it is.
Value referent_of(Evaluation *e, Value value);

// In a member function, a member of its object.
Lookup member_of_this(Evaluation *e, const char *name, Value *value);

// A record's member, or the same bytes as lanes.
Value part_named(Evaluation *e, Value value, const char *name);
