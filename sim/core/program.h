// What lasts as long as one program: its images, its memory and the engine that runs it.
#pragma once

#include "sim/core/state.h"

// Takes over the image, for its symbols.
void machine_add_image(Machine *machine, Image *image);

// Starts afresh with empty memory and this program as the only image, which it takes over. The threads stay.
bool machine_replace_program(Machine *machine, Image *program, Failure *failure);

void machine_release_program(Machine *machine);
