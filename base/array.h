// Arrays that grow.
#pragma once

#include <stdbool.h>
#include <stdlib.h>

// Makes room for `count` items, and keeps the capacity in the size_t at `room`. False, with the array as it was, if the
// host has no memory.
#define ARRAY_RESERVE(items, count, room)                                                                    \
    ({                                                                                                       \
        size_t wanted = (count);                                                                             \
        void *grown = wanted <= *(room) ? NULL : reallocarray((void *)(items), wanted, 2 * sizeof *(items)); \
        if (grown) (items) = (__typeof__(items))grown, *(room) = 2 * wanted;                                 \
        wanted <= *(room);                                                                                   \
    })
