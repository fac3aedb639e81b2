// The files that a run leaves, and the runner's standard streams.
#pragma once

#include "sim/host/output.h"

// Makes stdout and stderr streams that give up on their readers once the run is interrupted. Gives the file behind
// the first.
Output *file_guard_standard_streams(void);

// Exits unless the file can be written, so that a slip is noticed before the tests run.
void file_open(Output *file, const char *path);

// False, after a message, on failure.
bool file_close(Output *file);
bool file_flush(Output *file);

// Closes it unwritten, so that an earlier one stays, and says why. False unless it was never open.
bool file_withhold(Output *file, const char *cause);
