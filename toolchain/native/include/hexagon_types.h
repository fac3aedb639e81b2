/* clang's header makes vectors of `long`, which has 64 bits on the host. Their lanes must have Hexagon's 32. */
#pragma once

#include <hexagon_protos.h>

#define __vector_size__(bytes) __mode__(__SI__), __vector_size__(bytes)
#include_next <hexagon_types.h>
#undef __vector_size__
