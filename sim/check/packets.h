// The checker's side of exec/cpu/inspector.h: it sees a packet on the slow path, or one op of fast code.
#pragma once

#include "sim/check/private.h"

struct Progress *progress_create(void); // free() destroys it

// Fills in the functions.
void packets_connect(Inspector *inspector);
