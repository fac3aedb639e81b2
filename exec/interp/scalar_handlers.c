// The scalar semantic functions as threaded code.
#include "gen/actions.h"
#include "gen/scalar_semantics.h"
#include "exec/interp/handlers.h"

DEFINE_HANDLERS(scalar_handlers, SCALAR_ACTION_COUNT);
