// Which file lies behind a page of the guest's.
#pragma once

#include "sim/host/state.h"

// Serves HOST_FIND_MAPPING.
int mapped_file_find(const Host *host, uint32_t address, const char *shared_page, MappedFile *found);
