// The scalar semantic functions as the reference engine calls them.
#define STAGED
#include "gen/scalar_semantics.h"
#include "exec/reference/staged.h"

Semantics *const scalar_staged[SCALAR_ACTION_COUNT] = {ALL_ACTIONS(LIST_SEMANTICS)};
