// Ranges of addresses that the host program serves.
#include "sim/library/private.h"

#include "sim/linux/process.h"
#include "exec/cpu/host_float.h"

typedef struct HookedDevice {
    Device device;
    hexsim_machine *machine;
    hexsim_read_hook *read;
    hexsim_write_hook *write;
    void *context;
} HookedDevice;

static bool transfer(Device *device, uint32_t offset, void *bytes, unsigned size, Access access) {
    const HookedDevice *hooked = (const HookedDevice *)device;
    HostFloat guest = host_float_save(); // the hook must neither see the guest's rounding mode nor raise its flags
    host_float_adopt(0);
    hooked->machine->phase = PHASE_IN_DEVICE;
    bool done = access == ACCESS_WRITE ? hooked->write(hooked->context, offset, bytes, size)
                                       : hooked->read(hooked->context, offset, bytes, size);
    hooked->machine->phase = PHASE_RUNNING;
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
    for (const Device *device = bus_devices(machine->inner->memory); device; device = device->next)
        if (device->transfer == transfer) reserve_pages(machine->inner->memory, device);
}

hexsim_status hexsim_map_device(hexsim_machine *machine, uint32_t address, uint32_t size, hexsim_read_hook *read,
                                hexsim_write_hook *write, void *context) {
    OR_RETURN(require(machine, PHASE_IDLE));
    Memory *memory = machine->inner->memory;
    if (!size || (address | size) % PAGE_BYTES || size - 1 > UINT32_MAX - address)
        return explain(machine, HEXSIM_ERROR_ARGUMENT, "0x%x bytes at 0x%08x are not whole pages of memory", size,
                       address);
    for (const Device *other = bus_devices(memory); other; other = other->next)
        if (other->transfer == transfer && device_overlaps(other, address, size))
            return explain(machine, HEXSIM_ERROR_ARGUMENT, "the device at 0x%08x is in the way", other->address);
    HookedDevice hooked = {{.name = "host program's device",
                            .address = address,
                            .size = size,
                            .accesses = (read ? ACCESS_READ : 0) | (write ? ACCESS_WRITE : 0),
                            .transfer = transfer},
                           machine,
                           read,
                           write,
                           context};
    if (!bus_attach(memory, &hooked.device, sizeof hooked)) return explain(machine, HEXSIM_ERROR_HOST, "out of memory");
    reserve_pages(memory, &hooked.device);
    return HEXSIM_OK;
}
