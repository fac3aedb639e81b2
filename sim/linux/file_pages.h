// The pages of private file mappings. They are copies, so that snapshots can hold them. One that lies past the end of
// its file allows no access, and the fault tells us to look at the file again.
#pragma once

#include "sim/linux/process.h"

// Fills pages that were just mapped for writing from the guest's descriptor. Gives 0 or -errno.
int64_t file_pages_fill(Machine *machine, uint32_t address, int64_t size, int descriptor, int64_t offset);

// Gives a page what its file holds now.
void file_page_reload(Machine *machine, uint32_t page);

// Loads those pages of the range that their files have grown into. False if there are none.
bool file_pages_catch_up(Machine *machine, uint32_t address, uint64_t size);

// To be called when the file of the guest's descriptor may have shrunk.
void file_pages_recheck(Machine *machine, int descriptor);

// For a thread that has faulted: true if it can now try again. An access past the end of a file becomes a bus error.
bool file_pages_serve_fault(Machine *machine, Event *event);

const Image *image_on_page(const Machine *machine, uint32_t page); // or NULL
