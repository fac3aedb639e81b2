// Called by compiled code before a loop whose accesses advance in even strides.
#pragma once

#include "exec/isa/semantics.h"

// How many of `count` such accesses would pass their checks before one fails. A size of 0 is no access.
__attribute__((visibility("default"), pure)) uint32_t count_safe_accesses(const uintptr_t *pages, uint32_t address,
                                                                          int32_t stride, uint32_t size, Fit fit,
                                                                          uint32_t count);
