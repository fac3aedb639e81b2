// Times every HVX row on the interpreter, at each host level and vector length.
// Usage: hvx_instructions [all | PART_OF_A_TAG]. With no argument it lists the slowest.
#include "exec/engine.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CODE = 0x10000, DATA = 0x20000 };
enum { COPIES = 64, ROUNDS = 20, TRIALS = 7, SLOWEST = 40 };
enum { PARSE_CONTINUE = 1 << 14, PARSE_END = 3 << 14 };
enum { POINTER = 0, SCALAR = 2, SCALAR_RESULT = 8 }; // general registers
enum { FIRST_VECTOR_RESULT = 16, CHAINS = 4 };       // results take turns, as they do in an unrolled kernel
enum { COLUMNS = 2 * HOST_LEVEL_COUNT };

typedef struct Timing {
    Opcode opcode;
    double nanoseconds[COLUMNS]; // from the best level down, 128 bytes before 64
} Timing;

static uint32_t deposit(uint32_t value, uint32_t field) {
    uint32_t bits = 0;
    for (; field; field &= field - 1, value >>= 1) bits |= value & 1 ? field & -field : 0;
    return bits;
}

static bool is_scatter_or_gather(const Row *row) {
    return row->unit == UNIT_CVI_GATHER || row->unit == UNIT_CVI_GATHER_DV || row->unit == UNIT_CVI_SCATTER ||
           row->unit == UNIT_CVI_SCATTER_DV;
}

// Guards pass, pointers stay where they are, and no source is a result.
static uint32_t operand_value(const Row *row, const Operand *operand, unsigned copy) {
    bool memory = row->flags & (ROW_LOAD | ROW_STORE), written = row->writes >> operand->index & 1;
    if (operand->kind == OPERAND_NEW_VECTOR) return 2;
    if (operand_is_immediate(operand)) return !memory;
    switch (operand->base) {
    case REG_R0: return memory ? POINTER : written ? SCALAR_RESULT : SCALAR;
    case REG_P0: return !!(row->flags & ROW_NEGATED);
    case REG_M0: return is_scatter_or_gather(row);
    case REG_Q0: return written ? copy % 2 : 2 + operand->index % 2;
    default: return written ? FIRST_VECTOR_RESULT + copy % CHAINS * 4 + operand->index % 2 * 2 : operand->index * 2u;
    }
}

static uint32_t encode(Opcode opcode, unsigned copy) {
    const Row *row = &isa_rows[opcode];
    uint32_t word = row->match;
    for (const Operand *operand = row->operands; operand < row->operands + row->operand_count; operand++)
        word |= deposit(operand_value(row, operand, copy), operand->field);
    return word;
}

// A loop of packets, each with the row and whatever it cannot do without, which is timed along with it.
static void write_loop(Memory *memory, Opcode opcode) {
    const Row *row = &isa_rows[opcode], *jump = &isa_rows[OP_J2_jump];
    uint32_t words[2 * COPIES + 1], count = 0;
    for (unsigned copy = 0; copy < COPIES; copy++) {
        if (row->news) words[count++] = encode(OP_V6_vassign, copy) | PARSE_CONTINUE;
        if (row->flags & ROW_ALL_VECTORS) words[count++] = encode(OP_V6_vL32b_tmp_ai, copy) | PARSE_CONTINUE;
        words[count++] = encode(opcode, copy) | PARSE_END;
    }
    words[count] = jump->match | deposit(-count, jump->operands[0].field) | PARSE_END;
    if (!memory_poke(memory, CODE, words, (count + 1) * sizeof *words)) err(EXIT_FAILURE, "cannot write the loop");
}

static void fill(uint8_t *bytes, size_t size, uint32_t *seed) {
    for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)((*seed = *seed * 1664525 + 1013904223) >> 24);
}

static void prepare(Cpu *cpu, Memory *memory, unsigned vector_bytes) {
    uint32_t seed = 1;
    uint8_t data[PAGE_BYTES];
    cpu_init(cpu, memory, ARCH_LATEST, vector_bytes);
    fill(data, sizeof data, &seed);
    if (!memory_poke(memory, DATA, data, sizeof data)) err(EXIT_FAILURE, "cannot write the data");
    for (unsigned reg = REG_V0; reg < REG_Z0; reg++) {
        uint8_t *bytes = cpu_vector(cpu, reg);
        fill(bytes, vector_bytes, &seed);
        // Words are small enough to be offsets into the data, so that a scatter or gather drops nothing.
        for (unsigned i = 0; i < vector_bytes; i++) bytes[i] = reg >= REG_Q0 ? -(bytes[i] & 1) : i % 4 ? 0 : bytes[i];
    }
    cpu->reg[POINTER] = DATA;
    cpu->reg[SCALAR] = UINT32_MAX; // every stage of a transposition
    cpu->reg[REG_P0] = 0xff;
    cpu->reg[REG_M1] = PAGE_BYTES - 1;
    cpu->reg[REG_PC] = CODE;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

// The best of several short trials, since a busy machine only ever adds time.
static double measure(Engine *engine, Memory *memory, Opcode opcode, unsigned vector_bytes) {
    Cpu cpu;
    double best = 0;
    prepare(&cpu, memory, vector_bytes);
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        double start = now();
        if (engine_run(engine, &cpu, (uint64_t)ROUNDS * (COPIES + 1)) != STOP_NONE)
            errx(EXIT_FAILURE, "%s stopped with cause %#x", isa_tag(opcode), cpu.event.cause);
        double elapsed = now() - start;
        if (trial == 0 || elapsed < best) best = elapsed;
    }
    return best / (ROUNDS * COPIES);
}

static void measure_level(Timing *timings, size_t count, HostLevel level, unsigned column) {
    const char *error = "cannot create the guest's memory";
    Memory *memory = memory_create();
    Engine *engine =
        memory ? engine_create(memory, &(EngineOptions){.kind = ENGINE_INTERP, .level = level}, &error) : NULL;
    if (!engine) errx(EXIT_FAILURE, "%s", error);
    memory_map(memory, CODE, PAGE_BYTES, ACCESS_READ | ACCESS_EXECUTE);
    memory_map(memory, DATA, PAGE_BYTES, ACCESS_READ | ACCESS_WRITE);
    for (Timing *timing = timings; timing < timings + count; timing++) {
        write_loop(memory, timing->opcode);
        timing->nanoseconds[column] = measure(engine, memory, timing->opcode, 128);
        timing->nanoseconds[column + 1] = measure(engine, memory, timing->opcode, 64);
    }
    engine_destroy(engine);
    memory_destroy(memory);
}

static int descending(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first < second) - (first > second);
}

static int slowest_first(const void *a, const void *b) {
    return descending(((const Timing *)a)->nanoseconds, ((const Timing *)b)->nanoseconds);
}

static void print(const Timing *timings, size_t count, size_t shown, HostLevel best) {
    unsigned columns = 2 * (best + 1);
    printf("%-26s", "ns per instruction");
    for (int level = best; level >= 0; level--)
        printf(" %8s/128 %8s/64", host_level_name(level), host_level_name(level));
    for (size_t i = 0; i < count && i < shown; i++) {
        printf("\n%-26s", isa_tag(timings[i].opcode));
        for (unsigned column = 0; column < columns; column++)
            printf(" %*.1f", column % 2 ? 11 : 12, timings[i].nanoseconds[column]);
    }
    printf("\nmedian of %-16zu", count);
    for (unsigned column = 0; column < columns; column++) {
        double sorted[OPCODE_COUNT];
        for (size_t i = 0; i < count; i++) sorted[i] = timings[i].nanoseconds[column];
        qsort(sorted, count, sizeof *sorted, descending);
        printf(" %*.1f", column % 2 ? 11 : 12, sorted[count / 2]);
    }
    putchar('\n');
}

int main(int argc, char **argv) {
    if (argc > 2) errx(EXIT_FAILURE, "expected at most one argument: 'all', or a part of a tag");
    const char *wanted = argc == 2 && strcmp(argv[1], "all") != 0 ? argv[1] : "";
    Timing timings[OPCODE_COUNT];
    size_t count = 0;
    for (Opcode opcode = 0; opcode < OPCODE_COUNT; opcode++) {
        bool runs = (isa_rows[opcode].flags & (ROW_HVX | ROW_UNIMPLEMENTED)) == ROW_HVX &&
                    !row_uses_z(&isa_rows[opcode]); // which refuses these operands
        if (runs && strstr(isa_tag(opcode), wanted)) timings[count++] = (Timing){.opcode = opcode};
    }
    if (count == 0) errx(EXIT_FAILURE, "no HVX instruction has '%s' in its tag", wanted);
    HostLevel best = host_best_level();
    for (int level = best; level >= 0; level--) measure_level(timings, count, level, 2 * (best - level));
    qsort(timings, count, sizeof *timings, slowest_first);
    print(timings, count, argc == 2 ? count : SLOWEST, best);
    return EXIT_SUCCESS;
}
