// Linux, as a user-mode program sees it.
#pragma once

#include "sim/os.h"

extern const Os linux_os;
