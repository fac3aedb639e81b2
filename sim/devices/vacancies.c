#include "sim/devices/vacancies.h"

#include "sim/devices/options.h"
#include "sim/core/notices.h"
#include "sim/core/symbolizer.h"
#include "exec/memory/bus.h"

typedef struct Vacancy {
    Device device;
    Machine *machine;
    const char *advice;
    bool reported[SUBSYSTEM_BYTES / PAGE_BYTES];
} Vacancy;

void notice_access(Machine *machine, uint32_t address, Access access, const char *goes_wrong) {
    if (!machine->options.notices) return; // naming the place reads the program's debug information
    machine_notice(machine, "the %s 0x%08x %s; it is at %s", access == ACCESS_WRITE ? "store to" : "load from", address,
                   goes_wrong, place_code(machine, machine_thread(machine)->cpu.reg[REG_PC]).text);
}

static bool transfer(Device *device, uint32_t offset, void *bytes, unsigned size, Access access) {
    Vacancy *vacancy = (Vacancy *)device;
    Machine *machine = vacancy->machine;
    uint32_t address = device->address + offset;
    if (!vacancy->reported[offset / PAGE_BYTES]) {
        char text[128];
        snprintf(text, sizeof text, "finds no device in %s, and gets plain memory", device->name);
        notice_access(machine, address, access, text);
        if (*vacancy->advice) machine_notice(machine, "%s", vacancy->advice);
        vacancy->reported[offset / PAGE_BYTES] = true;
    }
    return access == ACCESS_WRITE ? memory_poke(machine->memory, address, bytes, size)
                                  : memory_peek(machine->memory, address, bytes, size);
}

bool vacancy_attach(Machine *machine, const char *name, uint32_t address, uint32_t size, const char *advice) {
    Vacancy vacancy = {{.name = name,
                        .address = address,
                        .size = size,
                        .accesses = ACCESS_READ | ACCESS_WRITE,
                        .transfer = transfer,
                        .is_vacant = true},
                       machine,
                       .advice = advice};
    memory_protect(machine->memory, address, size, ACCESS_EXECUTE);
    return bus_attach(machine->memory, &vacancy.device, sizeof vacancy);
}
