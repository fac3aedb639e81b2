// What a name means: the program's variables, from DWARF or else from the symbol table.
#pragma once

#include "debugger/values/storage.h"

// A local of the innermost function, which may have been inlined; or of the functions that it was inlined into.
Lookup local_named(const Scope *scope, const char *name, Value *value);
Lookup outer_local_named(const Scope *scope, const char *name, Value *value);

// A global, an enumerator, or the address of a function or label.
Lookup global_named(const Scope *scope, const char *name, Value *value);

// A type by its name, which may be qualified. The tag is that of a struct, class, union or enum, or else ANY_TYPE.
bool type_named(const Scope *scope, int tag, const char *name, Type *type);

// The arguments and locals of the scope's frame, from the innermost block outwards.
typedef void LocalVisitor(void *context, const char *name, Dwarf_Die *variable);
void visit_locals(const Scope *scope, LocalVisitor *visit, void *context);

typedef void NameVisitor(void *context, const char *name);
void visit_symbols(const Machine *machine, NameVisitor *visit, void *context);

// A sentence that says why the locals around an address cannot be known, or NULL.
const char *why_locals_are_unknown(const Machine *machine, uint32_t pc);
