// Ranges of addresses that the host program serves.
#include "sim/library/private.h"

#include "sim/linux/process.h"
#include "exec/cpu/host_float.h"

#include <stdlib.h>

const Device *device_at(const hexsim_machine *machine, uint32_t physical) {
    if (memory_bus(machine->inner->memory) != &machine->bus) return NULL; // an execve has left the devices behind
    const Device *device = machine->devices;
    while (device && physical - device->address >= device->size) device = device->next;
    return device;
}

static bool serves(void *machine, uint32_t address, unsigned size, Access access) {
    const Device *device = device_at(machine, address);
    if (!device || size > device->size - (address - device->address)) return false;
    return access == ACCESS_WRITE ? device->write != NULL : device->read != NULL;
}

static bool transfer(void *machine, uint32_t address, void *bytes, unsigned size, Access access) {
    const Device *device = device_at(machine, address);
    uint32_t offset = address - device->address;
    HostFloat guest = host_float_save(); // the hook must neither see the guest's rounding mode nor raise its flags
    host_float_adopt(0);
    bool done = access == ACCESS_WRITE ? device->write(device->context, offset, bytes, size)
                                       : device->read(device->context, offset, bytes, size);
    host_float_restore(guest);
    return done;
}

// What is left of a Linux page around the device is taken too, so that mmap does not hand it out.
static void reserve_pages(Memory *memory, const Device *device) {
    uint64_t end = page_ceiling((uint64_t)device->address + device->size);
    for (uint64_t page = page_floor(device->address); page < end; page += PAGE_BYTES)
        if (!memory_is_mapped(memory, page)) memory_map(memory, page, PAGE_BYTES, ACCESS_NONE);
    memory_protect(memory, device->address, device->size, ACCESS_NONE);
}

void reserve_device_pages(hexsim_machine *machine) {
    for (const Device *device = machine->devices; device; device = device->next)
        if (device_at(machine, device->address)) reserve_pages(machine->inner->memory, device);
}

void forget_devices(hexsim_machine *machine) {
    while (machine->devices) {
        Device *device = machine->devices;
        machine->devices = device->next;
        free(device);
    }
}

hexsim_status hexsim_map_device(hexsim_machine *machine, uint32_t address, uint32_t size, hexsim_read_hook *read,
                                hexsim_write_hook *write, void *context) {
    OR_RETURN(require(machine, PHASE_IDLE));
    Memory *memory = machine->inner->memory;
    if (!size || (address | size) % PAGE_BYTES || size - 1 > UINT32_MAX - address)
        return explain(machine, HEXSIM_ERROR_ARGUMENT, "0x%x bytes at 0x%08x are not whole pages of memory", size,
                       address);
    if (!memory_bus(memory)) forget_devices(machine);
    for (const Device *other = machine->devices; other; other = other->next)
        if (address - other->address < other->size || other->address - address < size)
            return explain(machine, HEXSIM_ERROR_ARGUMENT, "the device at 0x%08x is in the way", other->address);
    Device *device = malloc(sizeof *device);
    if (!device) return explain(machine, HEXSIM_ERROR_HOST, "out of memory");
    *device = (Device){machine->devices, address, size, read, write, context};
    machine->devices = device;
    machine->bus = (Bus){serves, transfer, machine};
    memory_attach_bus(memory, &machine->bus);
    reserve_pages(memory, device);
    return HEXSIM_OK;
}
