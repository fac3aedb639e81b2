// The file that a stripped image's .gnu_debuglink names, which has its DWARF and its symbols.
#pragma once

#include "loader/image.h"

// That file, of which only the sections count; or the image itself, if it has DWARF or no such file is found.
Image *image_debug_file(Image *image);

// Takes the file at this path for it, if it is the one meant, instead of looking.
void image_use_debug_file(Image *image, const char *path);

// The name in the link, if no file of that name was found; otherwise NULL.
const char *image_missing_debug_file(Image *image);

void debug_link_release(Image *image); // for image_close
