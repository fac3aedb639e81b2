// Pages that a file or another process also holds. The host is asked for each before it is used, so that a page past
// the end of its file counts as one that cannot be committed rather than raising SIGBUS.
#pragma once

#include "exec/memory/pages.h"

// Marks mapped pages as shared until they are unmapped, and gives the host address at which the caller is to map what
// they share. NULL if the host refuses.
void *memory_share(Memory *memory, uint32_t address, uint64_t size);

// Makes mapped pages share whatever the page at `source` does, from there on.
bool memory_share_again(Memory *memory, uint32_t address, uint64_t size, uint32_t source);

// To be called when a file may shrink.
void memory_recheck_shared(Memory *memory);

// For when another process has shrunk a file under a page in use: if this host address lies in a shared page, puts
// zeros there and gives true. It may be called from a signal handler.
bool memory_mend(Memory *memory, void *host_address);

// Whether it has ever had any, and so may have the same one at two addresses.
bool memory_has_shared_pages(const Memory *memory);
