// Vector lengths that show in the way functions lay out vectors on the stack.
#pragma once

#include <stddef.h>
#include <stdint.h>

// A union of 64 and 128, or 0.
unsigned lengths_in_frames(const uint32_t *code, size_t words);
