// Closing any descriptor of a file drops all the record locks that the process holds on that file. The simulator and
// its guest are one process, so the simulator's own descriptors must not be closed while the guest may hold one.
#pragma once

#include <stdbool.h>

// Whether any process, this one included, holds one on some part of the file.
bool has_record_lock(int descriptor);

// Leaves the descriptor open if its file has a record lock.
void close_unless_locked(int descriptor);
