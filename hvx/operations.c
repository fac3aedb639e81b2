// The HVX semantic functions, compiled once for each VARIANT: a host level or the reference engine, at one VLEN.
#ifndef VARIANT // so that tools can read this file by itself
#define VARIANT baseline_128
#define VLEN 128
#endif
#ifdef HVX_PORTABLE
#define STAGED
#endif

#include "gen/hvx_semantics.h"
#include "exec/interp/handlers.h"
#include "exec/reference/staged.h"

#define PASTE(prefix, suffix) prefix##suffix
#define NAMED(prefix, suffix) PASTE(prefix, suffix)

#ifdef STAGED
Semantics *const NAMED(hvx_staged_, VLEN)[HVX_ACTION_COUNT] = {ALL_ACTIONS(LIST_SEMANTICS)};
#else
DEFINE_HANDLERS(NAMED(hvx_handlers_, VARIANT), HVX_ACTION_COUNT);
#endif
