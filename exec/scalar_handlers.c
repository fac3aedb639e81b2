// The scalar semantic functions as threaded code.
#include "exec/handlers.h"
#include "exec/operations.h"
#include "gen/scalar_semantics.h"

DEFINE_HANDLERS(scalar_handlers, SCALAR_ACTION_COUNT);
