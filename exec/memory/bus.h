// Devices. Their pages lack the permissions for what they serve, which keeps those accesses out of the soft TLB, and
// the slow path asks the bus about a load or store that memory has refused.
#pragma once

#include "exec/memory/pages.h"

// The first member of a structure that holds whatever else its functions need.
typedef struct Device {
    struct Device *next;
    const char *name;       // for reports
    uint32_t address, size; // physical, in whole pages
    unsigned accesses;      // the Access bits that it serves
    // Comes only once nothing but a device can make the packet fault, which it does by returning false.
    bool (*transfer)(struct Device *device, uint32_t offset, void *bytes, unsigned size, Access access);
    // Reads with no effect, for a debugger. With NULL, that sees the memory behind the device.
    void (*peek)(const struct Device *device, uint32_t offset, void *bytes, unsigned size);
    bool is_vacant; // it only reports the accesses to the memory behind it
} Device;

// Puts a copy of that many bytes on the bus, in front of the devices that are there. It lasts as long as the memory.
// The caller takes the permissions from its pages. False if the host is out of memory.
bool bus_attach(Memory *memory, const Device *device, size_t bytes);
void bus_release(Memory *memory);

// The latest first. Both may give NULL.
Device *bus_devices(const Memory *memory);
Device *bus_device_at(const Memory *memory, uint32_t address);

static inline bool device_overlaps(const Device *device, uint32_t address, uint32_t size) {
    return size && (address - device->address < device->size || device->address - address < size);
}
