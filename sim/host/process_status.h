// What /proc says about one of the host's processes.
#pragma once

#include <stdint.h>

typedef struct ProcessStatus {
    char state;          // or 0 if it cannot be told
    uint32_t start_time; // in ticks
} ProcessStatus;

ProcessStatus process_status(int process);
