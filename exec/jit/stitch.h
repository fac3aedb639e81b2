// The cheap first compile: a block becomes native code by copying a stencil for each op and filling in the holes.
//
// The result is still threaded code, in that each op's handler becomes the address of its stencil. So an op without
// one, as all of HVX is, simply keeps its handler, and control passes freely between the two kinds.
#pragma once

#include "exec/translate/blocks.h"

typedef struct Stitcher Stitcher;

// NULL where the build or the host cannot have stencils, which are x86-64-v3 code.
Stitcher *stitcher_create(void);
void stitcher_destroy(Stitcher *stitcher);

bool stitcher_is_full(const Stitcher *stitcher);

// Does nothing once the stitcher is full.
void stitch_block(Stitcher *stitcher, Block *block, bool flat);

// Turns an exit whose link has just been set into a direct jump, if both ends are native.
void stitch_link(Stitcher *stitcher, const Op *exit);

// Makes direct jumps to a block go through the handler of its head from now on.
void stitch_redirect(Block *block);

// How often an exit has been taken since its block was stitched.
uint32_t stitch_exit_count(const Stitcher *stitcher, const Op *exit);
