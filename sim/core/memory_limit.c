#include "sim/core/memory_limit.h"

#include "sim/core/notices.h"
#include "exec/memory/budget.h"
#include "exec/memory/changes.h"

typedef struct LimitText {
    char text[96];
} LimitText;

static LimitText memory_limit(const Machine *machine) {
    LimitText limit;
    snprintf(limit.text, sizeof limit.text, "the limit of %.10g MiB of memory; to allow more, add: --max-memory=SIZE",
             (double)machine->options.max_memory / (1 << 20));
    return limit;
}

static bool refuse_size(const Machine *machine, const Image *image, Failure *failure) {
    return fail(failure, FAILURE_NOT_LOADABLE, "%s: loading it would pass %s", image->path, memory_limit(machine).text);
}

bool machine_allows_image(const Machine *machine, const Image *image, Failure *failure) {
    uint64_t bytes = 0;
    for (unsigned i = 0; i < image->segment_count; i++) bytes += image->segments[i].size;
    return bytes <= machine->options.max_memory || refuse_size(machine, image, failure);
}

bool machine_refuse_segments(Machine *machine, const Image *image, Failure *failure) {
    if (memory_take_shortage(machine->memory) == SHORTAGE_OF_BUDGET) return refuse_size(machine, image, failure);
    return fail(failure, FAILURE_NOT_LOADABLE, "%s: out of memory: the host cannot hold its segments", image->path);
}

void machine_lack_memory(Machine *machine) {
    fail(&machine->failure, FAILURE_SIMULATOR, "out of memory: the host has no more for the program");
    machine_halt(machine, (MachineHalt){.kind = HALT_FAILED});
}

bool machine_allows_memory(Machine *machine, uint64_t bytes) {
    if (bytes + 2ULL * CHUNK_BYTES <= memory_budget_left(machine->memory)) return true; // a range may straddle chunks
    machine_notice(machine, "the program asks for more than %s", memory_limit(machine).text);
    return false;
}

bool machine_check_memory(Machine *machine) {
    Shortage shortage = machine->memory ? memory_take_shortage(machine->memory) : SHORTAGE_NONE;
    if (shortage == SHORTAGE_OF_HOST) machine_lack_memory(machine);
    if (shortage != SHORTAGE_OF_BUDGET) return shortage == SHORTAGE_NONE;
    machine_halt(machine, (MachineHalt){.kind = HALT_FAILED});
    return fail(&machine->failure, FAILURE_LIMIT, "the program has reached %s", memory_limit(machine).text);
}
