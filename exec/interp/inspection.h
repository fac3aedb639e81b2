// The handlers of the checker's ops.
#pragma once

#include "exec/translate/op.h"

Handler run_serve, run_require, run_grow, run_inspect;
