#include "tests/unit/bare_checker.h"

#include "sim/check/checker.h"
#include "sim/core/os_ops.h"

#include <stdlib.h>
#include <string.h>

struct BareChecker {
    Machine *machine;
    Image image;
    FILE *log;
    char *text;
    size_t size;
};

static bool list_no_uses(Machine *machine, Thread *thread, uint32_t trap, CallUseVisitor *visit, void *context) {
    (void)machine, (void)thread, (void)trap, (void)visit, (void)context;
    return true;
}

BareChecker *bare_checker_create(Memory *memory, HostLevel level, unsigned checks) {
    static const Os os = {.list_uses = list_no_uses};
    static Thread thread;
    BareChecker *checker = calloc(1, sizeof *checker);
    Machine *machine = checker->machine = calloc(1, sizeof *machine + sizeof(Thread *));
    checker->image = (Image){.path = "arena", .start = 1};
    checker->log = open_memstream(&checker->text, &checker->size);
    *machine = (Machine){.os = &os, .memory = memory, .images = {&checker->image}, .state.thread_count = 1};
    machine->options.engine.level = level;
    machine->threads[0] = &thread;
    Failure failure;
    if (!checker_create(machine, &(CheckOptions){checks, .keeps_going = true, .log = checker->log}, &failure) ||
        !machine->monitor->restart(machine->monitor, &failure))
        abort();
    return checker;
}

void bare_checker_destroy(BareChecker *checker) {
    if (!checker) return;
    checker_destroy(checker->machine);
    fclose(checker->log);
    free(checker->text);
    free(checker->machine);
    free(checker);
}

static uint8_t *map_of(BareChecker *checker, ShadowMap map) {
    return memory_span(checker->machine->monitor->memories[map], ARENA_DATA, ARENA_DATA_BYTES, ACCESS_WRITE);
}

static uint32_t random_mask(Random *random) {
    return RANDOM_ITEM(random, ((uint32_t[]){UINT32_MAX, UINT32_MAX, 0xffffff00, 0xff00, 1, random_bits(random)}));
}

static void spoil_registers(Random *random, Cpu *cpu, uint32_t chances) {
    for (unsigned reg = REG_R0; reg <= REG_P3; reg = reg + 1 == REG_C0 ? REG_P0 : reg + 1)
        if (random_one_in(random, chances))
            cpu->shadow.undefined[reg] = reg_is_predicate(reg) ? UINT8_MAX : random_mask(random);
    for (unsigned reg = REG_V0; reg < REG_VTMP; reg++) {
        if (!random_one_in(random, chances)) continue;
        unsigned first = random_below(random, cpu->vector_bytes);
        cpu->shadow.undefined[reg] = true;
        memset(cpu->shadow.vector[reg - REG_V0] + first, UINT8_MAX, cpu->vector_bytes - first);
    }
}

void bare_checker_start(BareChecker *checker, Cpu *cpu, uint64_t seed) {
    Random random = {seed};
    uint32_t chances = RANDOM_ITEM(&random, ((uint32_t[]){2, 8, 50}));
    cpu->inspector = &checker->machine->monitor->inspector;
    cpu->shadow = (CpuShadow){.stack = {ARENA_DATA, ARENA_DATA + ARENA_DATA_BYTES, .is_settled = true}};
    if (cpu->inspector->checks & CHECK_UNINIT) spoil_registers(&random, cpu, chances);
    for (ShadowMap map = 0; map < MAP_COUNT; map++) {
        uint8_t *bytes = memset(map_of(checker, map), 0, ARENA_DATA_BYTES);
        for (unsigned left = (map == MAP_UNDEFINED ? 2000 : 200) / chances / chances + 1; left; left--) {
            uint32_t mask = map == MAP_UNDEFINED ? random_mask(&random) : UINT32_MAX;
            memcpy(bytes + random_below(&random, ARENA_DATA_BYTES - sizeof mask), &mask, sizeof mask);
        }
    }
}

const uint8_t *bare_checker_undefined(BareChecker *checker) { return map_of(checker, MAP_UNDEFINED); }

const char *bare_checker_take_log(BareChecker *checker) {
    fputc('\0', checker->log);
    fflush(checker->log);
    fseek(checker->log, 0, SEEK_SET);
    return checker->text;
}
