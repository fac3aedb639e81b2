// Vector lengths that the compiler has recorded. Both functions give a union of 64 and 128, or 0.
#pragma once

#include "loader/image.h"
#include "loader/vector_stores.h"

// It also lists the variables whose stores may show more.
unsigned lengths_in_debug_info(Image *image, VolatileVectors *variables);

// In command lines that each end with a zero.
unsigned lengths_in_commands(const char *commands, size_t size);
