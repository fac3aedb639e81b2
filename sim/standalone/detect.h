// What a program's code gives away about the machine that it expects.
#pragma once

#include "loader/image.h"

// A header does not tell a bare-metal program from a Linux one.
bool looks_standalone(const Image *program);

bool writes_syscfg(const Image *program);
