#include "sim/devices/subsystem.h"

#include "sim/devices/configuration.h"
#include "sim/devices/vacancies.h"
#include "sim/core/clock.h"
#include "sim/core/memory_limit.h"

#include <string.h>

enum { REGION_BYTES = 0x10000, TCM_BYTES = 1 << 20, DEFAULT_FRAMES = 2 };

static const uint32_t AUDIO_SUBSYSTEM_BASE = 0xfe280000;

// The timer.

// The first nanosecond at which cpu_timer gives that count.
static uint64_t time_of_count(uint64_t count) {
    enum { TICKS = 12, PERIOD = 625 };
    _Static_assert((uint64_t)TIMER_HERTZ * PERIOD == (uint64_t)NANOSECONDS * TICKS, "so many ticks in so many ns");
    return count / TICKS * PERIOD + (count % TICKS * PERIOD + TICKS - 1) / TICKS;
}

static void follow_timer(Machine *machine, Subsystem *subsystem, uint64_t count) {
    const QTimer *timer = &subsystem->timer;
    uint64_t next = UINT64_MAX;
    for (const TimerFrame *frame = timer->frames; frame < timer->frames + timer->frame_count; frame++) {
        bool is_high = false;
        for (const TimerFrame *other = timer->frames; other < timer->frames + timer->frame_count; other++)
            is_high |= other->line == frame->line && timer_frame_is_armed(other) && count >= other->compare;
        l2vic_set_line(&subsystem->vic, frame->line, is_high);
        if (timer_frame_is_armed(frame) && count < frame->compare && frame->compare < next) next = frame->compare;
    }
    subsystem->due = next == UINT64_MAX ? 0 : time_of_count(next);
    clock_reschedule(machine, CLOCK_EVENT_TIMER, subsystem->due);
}

void subsystem_update(Machine *machine, Subsystem *subsystem, System *system) {
    if (subsystem->due && clock_now(machine) >= subsystem->due) {
        clock_show(machine, machine_thread(machine));
        follow_timer(machine, subsystem, cpu_timer(&machine_thread(machine)->cpu));
    }
    l2vic_update(&subsystem->vic, system);
}

// Pages of registers.

typedef struct RegisterPage {
    Device device;
    const DeviceRegister *registers;
    uint32_t start; // within its device
    Machine *machine;
    Subsystem *subsystem;
    System *system;
} RegisterPage;

// In the middle of a thread's turn, only that thread knows the time.
static uint64_t count_now(const RegisterPage *page) { return cpu_timer(&machine_thread(page->machine)->cpu); }

static uint32_t read_word(const RegisterPage *page, uint32_t offset) {
    const DeviceRegister *found = register_at(page->registers, offset);
    if (!found || !(found->accesses & ACCESS_READ)) return 0;
    return page->registers == l2vic_registers
               ? l2vic_read(&page->subsystem->vic, page->system, offset)
               : qtimer_read(&page->subsystem->timer, page->start + offset, count_now(page));
}

static void write_word(const RegisterPage *page, uint32_t offset, uint32_t value) {
    Subsystem *subsystem = page->subsystem;
    if (page->registers == l2vic_registers) {
        l2vic_write(&subsystem->vic, offset, value);
    } else if (page->registers == fast_port_registers) {
        l2vic_write_fast_port(&subsystem->vic, value);
    } else {
        qtimer_write(&subsystem->timer, page->start + offset, value, count_now(page));
        follow_timer(page->machine, subsystem, count_now(page));
    }
    l2vic_update(&subsystem->vic, page->system); // a load in the same packet may look
}

static void peek(const Device *device, uint32_t offset, void *bytes, unsigned size) {
    for (unsigned done = 0; done < size;) {
        uint32_t word = read_word((const RegisterPage *)device, (offset + done) & -4);
        do ((uint8_t *)bytes)[done] = word >> (offset + done) % 4 * 8;
        while (++done < size && (offset + done) % 4);
    }
}

static void notice_misuse(const RegisterPage *page, uint32_t offset, Access access, const char *misuse) {
    char text[128];
    snprintf(text, sizeof text, "%s the %s, and %s", misuse, page->device.name,
             access == ACCESS_WRITE ? "is ignored" : "gives 0");
    notice_access(page->machine, page->device.address + offset, access, text);
}

static bool transfer(Device *device, uint32_t offset, void *bytes, unsigned size, Access access) {
    const RegisterPage *page = (const RegisterPage *)device;
    if (access == ACCESS_WRITE && (offset | size) % 4) {
        notice_misuse(page, offset, access, "is not of whole registers of");
        return true;
    }
    for (uint32_t at = offset & -4, value; at < offset + size; at += 4) {
        const DeviceRegister *found = register_at(page->registers, at);
        if (!found) notice_misuse(page, at, access, "finds no register in");
        if (!found || !(found->accesses & access & ACCESS_WRITE)) continue;
        memcpy(&value, (const uint8_t *)bytes + (at - offset), sizeof value);
        write_word(page, at, value);
    }
    if (access == ACCESS_READ) peek(device, offset, bytes, size);
    return true;
}

const DeviceRegister *subsystem_registers(const Device *device) {
    return device->transfer == transfer ? ((const RegisterPage *)device)->registers : NULL;
}

static bool ignore_store(Device *device, uint32_t offset, void *bytes, unsigned size, Access access) {
    (void)bytes, (void)size;
    notice_misuse((const RegisterPage *)device, offset, access, "cannot change");
    return true;
}

// The map.

static bool attach_registers(RegisterPage page, const char *name, uint32_t address, const DeviceRegister *registers) {
    page.device =
        (Device){NULL, name, address + page.start, PAGE_BYTES, READ_WRITE, .transfer = transfer, .peek = peek};
    page.registers = registers;
    memory_protect(page.machine->memory, page.device.address, PAGE_BYTES, ACCESS_NONE);
    return bus_attach(page.machine->memory, &page.device, sizeof page);
}

static bool attach_timer(RegisterPage page, uint32_t address, const DeviceOptions *options) {
    static const char names[MAX_TIMER_FRAMES][20] = {"QTimer's frame 0", "QTimer's frame 1", "QTimer's frame 2",
                                                     "QTimer's frame 3"};
    QTimer *timer = &page.subsystem->timer;
    timer->frequency = TIMER_HERTZ;
    timer->frame_count = options->timer_frames ?: DEFAULT_FRAMES;
    bool attached = attach_registers(page, "QTimer", address, timer_control_registers);
    for (unsigned i = 0; attached && i < timer->frame_count; i++) {
        timer->frames[i].line = options->timer_frames ? options->timer_lines[i] : page.system->core->timer_line + i;
        page.start += PAGE_BYTES;
        attached = attach_registers(page, names[i], address, timer_frame_registers);
    }
    return attached;
}

// Drivers often have a base built in, so the places that other chips use count too.
static bool attach_vacancies(Machine *machine, const Core *core, uint32_t base, const DeviceOptions *options) {
    static const char moved[] = "if the subsystem of your chip is elsewhere, give its address with --subsystem-base";
    const char *lacking = options->lacks_timer || options->lacks_l2vic
                              ? "the QTimer and the L2VIC exist only if --cosim_file names qtimer.so and l2vic.so"
                              : "";
    const uint32_t usual[] = {DEFAULT_SUBSYSTEM_BASE, AUDIO_SUBSYSTEM_BASE};
    for (unsigned i = 0; i < sizeof usual / sizeof *usual; i++)
        if (usual[i] != base &&
            !vacancy_attach(machine, "another chip's subsystem", usual[i] + L2VIC_OFFSET, 2 * REGION_BYTES, moved))
            return false;
    uint32_t trace_base = (uint32_t)core->trace_base << 16;
    bool is_in_tcm = trace_base - TCM_BASE < TCM_BYTES; // which programs use as memory
    return vacancy_attach(machine, "the subsystem", base, SUBSYSTEM_BYTES, lacking) &&
           vacancy_attach(machine, "the L2 cache's registers", L2_CONTROL_BASE, REGION_BYTES, "") &&
           vacancy_attach(machine, "the L2VIC's fast port", FAST_PORT_BASE, REGION_BYTES, lacking) &&
           vacancy_attach(machine, "the ECC registers", ECC_BASE, REGION_BYTES, "") &&
           (is_in_tcm || vacancy_attach(machine, "the trace unit", trace_base, REGION_BYTES, ""));
}

// Loads need not see it as a device.
static bool attach_table(RegisterPage page, uint32_t address) {
    page.device = (Device){NULL, "configuration table", address, PAGE_BYTES, ACCESS_WRITE, .transfer = ignore_store};
    memory_protect(page.machine->memory, address, PAGE_BYTES, ACCESS_READ);
    return bus_attach(page.machine->memory, &page.device, sizeof page);
}

bool subsystem_attach(Machine *machine, Subsystem *subsystem, System *system, const DeviceOptions *options,
                      Failure *failure) {
    uint32_t base = options->subsystem_base ?: DEFAULT_SUBSYSTEM_BASE,
             address = (uint32_t)system->core->table_base << 16;
    uint32_t *table = memory_span_mapped(machine->memory, address, PAGE_BYTES, true);
    if (!table) return machine_refuse_segments(machine, machine->images[0], failure);
    configuration_write(table, system, base);
    RegisterPage page = {.machine = machine, .subsystem = subsystem, .system = system};
    bool attached = attach_vacancies(machine, system->core, base, options) && attach_table(page, address) &&
                    (options->lacks_timer || attach_timer(page, options->timer_base ?: base + TIMER_OFFSET, options)) &&
                    (options->lacks_l2vic ||
                     (attach_registers(page, "L2VIC", options->l2vic_base ?: base + L2VIC_OFFSET, l2vic_registers) &&
                      attach_registers(page, "L2VIC's fast port", FAST_PORT_BASE, fast_port_registers)));
    return attached || fail(failure, FAILURE_SIMULATOR, "out of memory");
}
