#include "exec/memory/dma.h"

#include "exec/memory/mmu.h"
#include "exec/memory/reservations.h"
#include "exec/memory/watcher.h"
#include "decode/cores.h"

#include <string.h>

enum { ADDRESS_MASK = ~0xf, STATUS_IDLE = 0, STATUS_RUNNING = 1, STATUS_ERROR = 2, STATUS_MASK = 3 };
enum { NEXT, CONTROL, SOURCE, DESTINATION, KIND, LINEAR_WORDS = KIND, BOX_WORDS = 8 };
enum { LENGTH_MASK = 0xffffff, SIZE_SHIFT = 24, COMPRESSED = 3 << 26, DONE_SHIFT = 31 };
enum { KIND_BOX = 0, KIND_LARGE_BOX = 9, KIND_FAR_BOX = 10 };

// A list can ask for terabytes. So that limits and signals still work, one instruction does only so much of it.
enum { BYTES_PER_INSTRUCTION = 256 << 20, BYTES_PER_STEP = 64 }; // a row or a descriptor counts as that many more

// A linear descriptor is a box of one row.
typedef struct Box {
    uint32_t source, destination, width, rows, source_stride, destination_stride;
    uint32_t skipped; // bytes of the first row
} Box;

static uint32_t at_most_page(uint32_t address, uint32_t size) {
    uint32_t room = PAGE_BYTES - address % PAGE_BYTES;
    return size < room ? size : room;
}

// Of bytes within one page.
static uint8_t *locate(Cpu *cpu, uint32_t address, uint32_t size, Access access, DmaFault *fault) {
    Translation found = mmu_translate(cpu, address, access);
    uint8_t *host = found.cause ? NULL : memory_span_quietly(cpu->memory, found.physical, size, access);
    if (!host) {
        Cause refusal = access == ACCESS_WRITE ? CAUSE_STORE_DENIED : CAUSE_LOAD_DENIED;
        bool is_allowed = memory_permissions(cpu->memory, found.physical) & access;
        *fault = (DmaFault){found.cause ?: is_allowed ? CAUSE_HOST_MEMORY : refusal, address};
    } else if (access == ACCESS_WRITE && memory_has_reservations(cpu->memory)) {
        for (uint32_t i = 0; i < size; i++) memory_break_reservations(cpu->memory, host + i);
    }
    return host;
}

// Goes on from byte *done, and keeps that up to date.
static DmaFault copy_rest(Cpu *cpu, uint32_t to, uint32_t from, uint32_t size, uint32_t *done) {
    DmaFault fault = {0};
    while (*done < size) {
        uint32_t at = *done, part = at_most_page(to + at, at_most_page(from + at, size - at));
        const uint8_t *source = locate(cpu, from + at, part, ACCESS_READ, &fault);
        uint8_t *destination = source ? locate(cpu, to + at, part, ACCESS_WRITE, &fault) : NULL;
        if (!destination) break;
        memmove(destination, source, part);
        memory_announce_copy(cpu->memory, to + at, from + at, part);
        *done += part;
    }
    return fault;
}

DmaFault dma_copy(Cpu *cpu, uint32_t to, uint32_t from, uint32_t last) {
    const Core *core = core_nearest(cpu->arch);
    Translation target = mmu_translate(cpu, to, ACCESS_WRITE);
    if (cpu->system && !target.cause &&
        (target.physical - ((uint32_t)core->vtcm_base << 16)) >> 10 >= core->vtcm_kilobytes)
        return (DmaFault){CAUSE_OUTSIDE_VTCM, to};
    last |= core->l2_line_bytes - 1;
    DmaFault fault = copy_rest(cpu, to, from, last, &(uint32_t){0});
    return fault.cause ? fault : copy_rest(cpu, to + last, from + last, 1, &(uint32_t){0});
}

static bool read_words(Cpu *cpu, uint32_t address, uint32_t *words, DmaFault *fault) {
    const uint8_t *host = locate(cpu, address, LINEAR_WORDS * sizeof *words, ACCESS_READ, fault);
    if (host) memcpy(words, host, LINEAR_WORDS * sizeof *words);
    return host;
}

static bool describe(const uint32_t *words, Arch arch, Box *box) {
    unsigned size = words[CONTROL] >> SIZE_SHIFT & 3, kind = words[KIND] & 0xff;
    *box = (Box){words[SOURCE], words[DESTINATION], .width = words[CONTROL] & LENGTH_MASK, .rows = 1};
    if (words[CONTROL] & COMPRESSED || size > 1 || words[KIND] >> 28) return false;
    if (size == 0) return true;
    if (kind == KIND_BOX) {
        box->width = words[5] & 0xffff, box->rows = words[5] >> 16;
        box->source_stride = words[6] & 0xffff, box->destination_stride = words[6] >> 16;
        box->skipped = words[7] & 0xffff;
        return box->skipped == words[7] >> 16;
    }
    box->destination_stride = box->width, box->source_stride = words[6] >> 8;
    box->width = words[5] & LENGTH_MASK, box->rows = words[5] >> 24 | (words[6] & 0xff) << 8;
    box->skipped = words[7] & LENGTH_MASK;
    bool is_near = !(words[KIND] & 0xffff00); // the upper bits of its addresses
    return (kind == KIND_LARGE_BOX && arch >= ARCH_V75) || (kind == KIND_FAR_BOX && arch >= ARCH_V81 && is_near);
}

// Performs the current descriptor as far as the budget reaches. If that is to its end, moves on to the next.
static DmaFault perform(Cpu *cpu, int64_t *budget) {
    DmaEngine *engine = &cpu->dma;
    uint32_t words[BOX_WORDS] = {0}, address = engine->descriptor;
    DmaFault fault = {0};
    Box box;
    if (!read_words(cpu, address, words, &fault)) return fault;
    bool is_box = (words[CONTROL] >> SIZE_SHIFT & 3) == 1;
    if (is_box && !read_words(cpu, address + LINEAR_WORDS * sizeof *words, &words[KIND], &fault)) return fault;
    if (!describe(words, cpu->arch, &box)) return (DmaFault){CAUSE_INVALID_PACKET, address};
    if (!engine->row && engine->column < box.skipped) engine->column = box.skipped;
    for (; engine->row < box.rows; engine->row++, engine->column = 0, *budget -= box.width + BYTES_PER_STEP) {
        if (*budget <= 0) return fault;
        fault = copy_rest(cpu, box.destination + engine->row * box.destination_stride,
                          box.source + engine->row * box.source_stride, box.width, &engine->column);
        if (fault.cause) return fault;
    }
    uint8_t *control = locate(cpu, address + CONTROL * sizeof *words, sizeof *words, ACCESS_WRITE, &fault);
    if (!control) return fault;
    control[DONE_SHIFT / 8] |= 1 << DONE_SHIFT % 8;

    // Brent's method finds a circle: the walk comes back to a mark, which moves on after 1, 2, 4 and so on descriptors.
    uint32_t count = engine->count + 1, mark = count & (count - 1) ? engine->mark : address;
    uint32_t next = words[NEXT] & ADDRESS_MASK;
    DmaState state = next == mark ? DMA_CIRCULAR : DMA_RUNNING;
    *engine = next ? (DmaEngine){state, .descriptor = next, .mark = mark, .count = count} : (DmaEngine){0};
    return fault;
}

static DmaFault walk(Cpu *cpu) {
    DmaEngine *engine = &cpu->dma;
    DmaFault fault = {0};
    engine->state = DMA_RUNNING;
    for (int64_t budget = BYTES_PER_INSTRUCTION; budget > 0 && engine->state == DMA_RUNNING; budget -= BYTES_PER_STEP) {
        fault = perform(cpu, &budget);
        if (fault.cause) engine->state = DMA_FAULTED;
    }
    return fault;
}

static void begin(Cpu *cpu, uint32_t descriptor) {
    cpu->dma = (DmaEngine){.descriptor = descriptor & ADDRESS_MASK};
    if (cpu->dma.descriptor) walk(cpu);
}

void dma_start(Cpu *cpu, uint32_t descriptor) {
    if (cpu->dma.state == DMA_IDLE)
        begin(cpu, descriptor);
    else if (cpu->dma.state == DMA_RUNNING && descriptor)
        cpu->dma.state = DMA_RESTARTED;
}

DmaFault dma_link(Cpu *cpu, uint32_t tail, uint32_t descriptor) {
    DmaEngine *engine = &cpu->dma;
    DmaFault fault = {0};
    tail &= ADDRESS_MASK;
    uint8_t *next = engine->has_reported ? NULL : locate(cpu, tail, sizeof descriptor, ACCESS_WRITE, &fault);
    if (!next) return fault;
    memcpy(next, &descriptor, sizeof descriptor);
    engine->mark = engine->count = 0;
    // A queue that reuses its tail links that to itself, and the next link opens the circle again.
    if (engine->state == DMA_IDLE || (engine->state == DMA_CIRCULAR && engine->descriptor == tail))
        begin(cpu, descriptor);
    return fault;
}

DmaFault dma_advance(Cpu *cpu) {
    DmaEngine *engine = &cpu->dma;
    DmaFault fault = engine->state == DMA_RUNNING || engine->state == DMA_FAULTED ? walk(cpu) : (DmaFault){0};
    engine->has_reported = engine->state > DMA_RUNNING;
    return fault;
}

uint32_t dma_status(const Cpu *cpu) {
    if (cpu->dma.state == DMA_IDLE) return STATUS_IDLE;
    return cpu->dma.descriptor | (dma_is_running(cpu) ? STATUS_RUNNING : STATUS_ERROR);
}

uint32_t dma_pause(Cpu *cpu) {
    uint32_t status = dma_status(cpu);
    cpu->dma = (DmaEngine){0};
    return status;
}

void dma_resume(Cpu *cpu, uint32_t status) {
    if ((status & STATUS_MASK) != STATUS_IDLE) dma_start(cpu, status);
}
