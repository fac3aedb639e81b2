// The scalar semantic functions as threaded code.
#include "gen/scalar_semantics.h"
#include "exec/handlers.h"
#include "exec/operations.h"

DEFINE_HANDLERS(scalar_handlers, SCALAR_ACTION_COUNT);
