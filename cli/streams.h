// The process's own standard streams.
#pragma once

// Keeps the simulator's files from taking the numbers of streams that are closed. Using those still fails.
void reserve_standard_streams(void);

// Makes a write to a closed pipe, or past the limit on a file's size, fail instead of ending the process silently.
void survive_failed_writes(void);
