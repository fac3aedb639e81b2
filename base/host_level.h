// How much of the host's instruction set may be used.
#pragma once

#include <stdbool.h>

typedef enum HostLevel { HOST_BASELINE, HOST_AVX2, HOST_AVX512BW, HOST_AVX512, HOST_LEVEL_COUNT } HostLevel;

HostLevel host_best_level(void);
const char *host_level_name(HostLevel level);

bool host_has_slow_pext(void);
