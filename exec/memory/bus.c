#include "exec/memory/bus.h"

#include "exec/memory/private.h"

#include <stdlib.h>
#include <string.h>

bool bus_attach(Memory *memory, const Device *device, size_t bytes) {
    Device *copy = malloc(bytes);
    if (!copy) return false;
    memcpy(copy, device, bytes);
    copy->next = memory->devices;
    memory->devices = copy;
    return true;
}

void bus_release(Memory *memory) {
    for (Device *device = memory->devices, *next; device; device = next) {
        next = device->next;
        free(device);
    }
}

Device *bus_devices(const Memory *memory) { return memory->devices; }

Device *bus_device_at(const Memory *memory, uint32_t address) {
    Device *device = memory->devices;
    while (device && address - device->address >= device->size) device = device->next;
    return device;
}
