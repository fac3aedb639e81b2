// Where a program's thread-local variables lie.
#pragma once

#include "loader/image.h"

// How far below the thread pointer they start, if the image is the main program.
uint32_t thread_local_distance(const Image *image);
