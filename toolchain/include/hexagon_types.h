/* clang's header defines the HVX types only from V65 on, though they are the same for every core. */
#pragma once

#include <hexagon_protos.h> /* first, so that it has the intrinsics of the real core */

#if defined __HVX__ && __HVX_ARCH__ < 65
#pragma push_macro("__HVX_ARCH__")
#undef __HVX_ARCH__
#define __HVX_ARCH__ 65
#include_next <hexagon_types.h>
#pragma pop_macro("__HVX_ARCH__")
#else
#include_next <hexagon_types.h>
#endif
