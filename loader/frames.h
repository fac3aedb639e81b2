// Call-frame information, from .eh_frame or .debug_frame.
#pragma once

#include "loader/image.h"

// How to find the caller from one address. The frame's base is the caller's stack pointer.
typedef struct FrameRule {
    unsigned base_register;
    int32_t base_offset;
    uint32_t saved;     // bit n: the caller's rn is in memory; otherwise it is still in its register
    int32_t offset[32]; // of each saved register, from the base
} FrameRule;

// False if the file has no rule for the address, or none of this form.
bool frame_rule_at(Image *image, uint32_t address, FrameRule *rule);

void frames_release(Image *image); // for image_close
