// Adds operations to a plan that leave a watch's sources in slots.
#pragma once

#include "exec/translate/plan.h"
#include "exec/hooks/watch.h"

enum { FIRST_SOURCE_SLOT = SLOT_PROBED - WATCH_MAX_SOURCES, CAPTURE_MAX_OPERATIONS = 3 * WATCH_MAX_SOURCES };

// Gives the index of the first operation, a branch or the end, before which they are all there and nothing can fail.
unsigned plan_capture(Plan *plan, const Watch *watch);
