// The descriptors and working directories of processes that share the simulator with the first.
#pragma once

#include "sim/host/state.h"

// These serve HOST_COPY_FILES, HOST_SWAP_FILES and HOST_DROP_FILES.
int spare_table_fill(Host *host, unsigned number, bool descriptors, bool directory);
void spare_tables_swap(Host *host, unsigned for_descriptors, unsigned for_directory);
void spare_table_drop(Host *host, unsigned number, bool descriptors, bool directory);

void spare_tables_release(Host *host);
