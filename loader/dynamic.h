// What a dynamic loader would do for a file that needs no other library.
#pragma once

#include "loader/image.h"
#include "exec/memory/memory.h"

// A library, as opposed to a position-independent program or a dynamic loader. It may read symbols, so it
// comes after image_move.
bool image_is_shared_object(Image *image);

// False for a shared object.
bool image_check_is_program(Image *image, Failure *failure);

// Applies the relocations of an image that has been moved and loaded. A program may also relocate itself, so it gets
// only those that can be applied twice.
bool image_relocate(Image *image, Memory *memory, Failure *failure);

// The functions to call before a shared object is used: `first`, unless it is 0, and then those that the array lists.
typedef struct Initializers {
    uint32_t first, array, count;
} Initializers;

Initializers image_initializers(const Image *image);
