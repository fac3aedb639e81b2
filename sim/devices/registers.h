// How a device of 32-bit registers describes itself, to the bus and to the debugger.
#pragma once

#include "exec/memory/pages.h"

// Or an array of them. One that is only written reads as 0, and one that is only read ignores writes.
typedef struct DeviceRegister {
    char name[14];
    uint16_t offset;
    uint8_t count;    // of words
    uint8_t accesses; // Access bits
} DeviceRegister;

enum { READ_WRITE = ACCESS_READ | ACCESS_WRITE };

// In a list that ends with a row of zeros. NULL if there is none.
static inline const DeviceRegister *register_at(const DeviceRegister *list, uint32_t offset) {
    while (list->count && offset - list->offset >= 4U * list->count) list++;
    return list->count ? list : NULL;
}
