// An image's DWARF, made safe for libdw to read.
#pragma once

#include "loader/image.h"

#include <elfutils/libdw.h>

// NULL if there is none. Its addresses lack the bias. When libdw runs out of memory it ends the process, unless the
// call is within image_read_dwarf or the handle has been given another handler.
Dwarf *image_dwarf(Image *image);

// For an allocator that has failed: abandons image_read_dwarf, if this thread is within it.
void image_abandon_dwarf(void);

// The rest is for loader/.

// Calls the reader, if there is any DWARF, with its size. Running out of memory abandons it and is noted as an
// omission.
typedef void DwarfReader(Image *image, Dwarf *dwarf, size_t bytes, void *context);
void image_read_dwarf(Image *image, DwarfReader *read, void *context);

void debug_info_release(Image *image);
