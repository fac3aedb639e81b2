// Which parts of memory have changed, for snapshots. Fast code may write a chunk only once the slow path has, so
// keeping track costs it nothing.
#pragma once

#include "exec/memory/pages.h"

// Whether its bytes or mappings may differ from what they were at memory_forget_changes. True before the first.
bool memory_chunk_changed(const Memory *memory, uint32_t chunk);
void memory_forget_changes(Memory *memory);

// Whether any of its bytes has been read or written since it was last all unmapped.
bool memory_chunk_used(const Memory *memory, uint32_t chunk);

// Whether the page is one of those of exec/memory/sharing.h, which can change unseen.
bool memory_is_shared(const Memory *memory, uint32_t address);

// Whether it and the one before it are both unused, and mapped alike.
bool memory_chunk_repeats(const Memory *memory, uint32_t chunk);
