// Opening a Hexagon ELF file, and closing it with all that has been read from it.
#pragma once

#include "loader/image.h"

// An object file can be inspected but not run. Any file can be taken as bytes, which make one segment at address 0.
typedef enum ImageUse { IMAGE_TO_RUN, IMAGE_TO_INSPECT, IMAGE_AS_BYTES } ImageUse;

// These return NULL on failure. image_adopt takes over the descriptor, even then.
Image *image_open(const char *path, ImageUse use, Failure *failure);
Image *image_adopt(int descriptor, const char *path, ImageUse use, Failure *failure);
void image_close(Image *image);
