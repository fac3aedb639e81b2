// What a name means: the program's variables, from DWARF or else from the symbol table.
#pragma once

#include "debugger/values/storage.h"

// A local of the innermost function, which may have been inlined; or of the functions that it was inlined into.
Lookup local_named(const Scope *scope, const char *name, Value *value);
Lookup outer_local_named(const Scope *scope, const char *name, Value *value);

// A global, or the address of a function or label.
Lookup global_named(const Scope *scope, const char *name, Value *value);

typedef void NameVisitor(void *context, const char *name);
void visit_locals(const Machine *machine, uint32_t pc, NameVisitor *visit, void *context);
void visit_symbols(const Machine *machine, NameVisitor *visit, void *context);

// A sentence that says why the locals around an address cannot be known, or NULL.
const char *why_locals_are_unknown(const Machine *machine, uint32_t pc);
