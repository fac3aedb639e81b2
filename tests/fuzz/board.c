// Standalone programs that drive the devices and the core's system in any order, on any core, with several threads. All
// engines must agree with the reference engine, and so must a run that goes back to a snapshot.
#include "sim/standalone/board.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/require.h"
#include "sim/machine.h"
#include "sim/devices/configuration.h"
#include "sim/core/snapshot.h"

enum { CODE = 0x400000, VECTORS = 48, MAX_WORDS = 2048, PACKETS = 2000, ENDS_PACKET = 0xc000 };

// Whole packets. Addresses are in r0, values in r1, and all that is read goes through r4 into r6.
enum {
    ADD_R4_TO_R6 = 0xf306c406,
    READ_SYSTEM_R4 = 0x6e80c004,
    WRITE_SYSTEM_R1 = 0x6701c000,
    ADD_4_TO_R4_IN_R1 = 0xb004c081,
    DECREMENT_R7 = 0xbfe7ffe7,
    COMPARE_R7 = 0x7547c000,
    REPEAT_TWO_PACKETS = 0x5cdfe0fc,
    STORE_R1 = 0xa180c100,
    SPLAT_R1 = 0x19a1c020,
    EXTRACT_R4 = 0x9200c024,
};

typedef struct Program {
    const uint8_t *next, *end; // of the input, which goes on with zeros
    const Core *core;
    unsigned count;
    uint32_t words[MAX_WORDS];
} Program;

static uint8_t take_byte(Program *program) { return program->next < program->end ? *program->next++ : 0; }

#define TAKE_ONE_OF(program, choices) (choices)[take_byte(program) % (sizeof(choices) / sizeof *(choices))]

static uint32_t take_value(Program *program) {
    uint32_t first = take_byte(program);
    switch (take_byte(program) % 6) {
    case 0: return first;
    case 1: return ~first;
    case 2: return 1U << first % 32;
    case 3: return first % 4 << 16 | first / 4; // as the fast port and iassignw take
    case 4: return first * 0x01010101;
    default:
        for (int i = 0; i < 3; i++) first = first << 8 | take_byte(program);
        return first;
    }
}

static void emit(Program *program, uint32_t word) { program->words[program->count++] = word; }
static void emit_row(Program *program, Opcode opcode) { emit(program, isa_rows[opcode].match | ENDS_PACKET); }

static void emit_constant(Program *program, unsigned reg, uint32_t value) {
    for (unsigned half = 0; half < 2; half++, value >>= 16)
        emit(program, (half ? 0x7220c000 : 0x7120c000) | reg << 16 | (value >> 14 & 3) << 22 | (value & 0x3fff));
}

static void emit_system_write(Program *program, unsigned number, uint32_t value) {
    emit_constant(program, 1, value);
    emit(program, WRITE_SYSTEM_R1 | number);
}

static uint32_t jump_word(unsigned from, unsigned to) {
    return 0x5800c000 | ((to - from) & 0x1fff) << 1 | ((to - from) >> 13 & 0x1ff) << 16;
}

static uint32_t take_device_address(Program *program) {
    const struct {
        uint32_t base;
        const DeviceRegister *registers;
    } pages[] = {
        {DEFAULT_SUBSYSTEM_BASE + L2VIC_OFFSET, l2vic_registers},
        {DEFAULT_SUBSYSTEM_BASE + TIMER_OFFSET + PAGE_BYTES, timer_frame_registers},
        {DEFAULT_SUBSYSTEM_BASE + TIMER_OFFSET + 2 * PAGE_BYTES, timer_frame_registers},
        {DEFAULT_SUBSYSTEM_BASE + TIMER_OFFSET, timer_control_registers},
        {FAST_PORT_BASE, fast_port_registers},
        {(uint32_t)program->core->table_base << 16, l2vic_registers},
        {DEFAULT_SUBSYSTEM_BASE, l2vic_registers},
    };
    __auto_type page = TAKE_ONE_OF(program, pages);
    const DeviceRegister *reg = page.registers;
    for (unsigned steps = take_byte(program) % 16; steps && reg[1].count; steps--) reg++;
    unsigned place = take_byte(program);
    return page.base + reg->offset + (place < 128 ? 0 : place < 192 ? place % reg->count * 4 : place % 64);
}

// Stores of r1 or r1:0 and loads of each size, a vector's, and memw_phys.
static void emit_access(Program *program) {
    static const uint32_t accesses[] = {STORE_R1,   STORE_R1,   STORE_R1,   0xa1c0c000, 0xa100c100, 0x2820c000,
                                        0x9180c004, 0x9180c004, 0x91c0c004, 0x9120c004, 0x2800c000, 0x9200e104};
    uint32_t access = TAKE_ONE_OF(program, accesses), address = take_device_address(program);
    emit_constant(program, 0, address);
    emit_constant(program, 1, access >> 24 == 0x92 ? address >> 11 : take_value(program));
    emit(program, access);
}

static void emit_store(Program *program, uint32_t address, uint32_t value) {
    emit_constant(program, 0, address);
    emit_constant(program, 1, value);
    emit(program, STORE_R1);
}

// An interrupt takes several stores that agree, which chance would seldom make.
static void emit_interrupt(Program *program) {
    enum { TVAL = 0x28, CTL = 0x2c, TYPE = 0x280, GROUP = 0x600, RAISE = 2 << 16 };
    const uint32_t vic = DEFAULT_SUBSYSTEM_BASE + L2VIC_OFFSET;
    unsigned choices = take_byte(program), number = take_byte(program), line = number;
    if (choices & 1) {
        uint32_t frame = DEFAULT_SUBSYSTEM_BASE + TIMER_OFFSET + (1 + choices / 2 % 2) * PAGE_BYTES;
        line = program->core->timer_line + choices / 2 % 2;
        emit_store(program, frame + TVAL, number / 8);
        emit_store(program, frame + CTL, 1);
    } else {
        emit_store(program, vic + TYPE + line / 32 * 4, UINT32_MAX);
        emit_store(program, FAST_PORT_BASE, RAISE | line);
    }
    if (choices & 4)
        emit_store(program, vic + GROUP + line / 8 % 4 * 0x80 + line / 32 * 4, (8 + choices / 64) * 0x11111111);
    emit_store(program, FAST_PORT_BASE, line);
    if (choices & 8) emit_row(program, OP_Y2_wait);
}

// Into user or guest mode, perhaps in single steps, with some events left to the guest.
static void emit_descent(Program *program) {
    unsigned choices = take_byte(program);
    emit_system_write(program, SREG_CCR, (uint32_t)take_byte(program) << 24);
    emit_system_write(program, SREG_SSR, SSR_UM | SSR_IE | (choices & 1 ? SSR_GM : 0) | (choices & 2 ? SSR_SS : 0));
}

static void emit_supervisor_instruction(Program *program) {
    static const Opcode opcodes[] = {
        OP_Y2_ciad,   OP_Y2_wait,  OP_Y2_swi,      OP_Y2_cswi,     OP_Y4_siad,     OP_Y2_start,   OP_Y2_stop,
        OP_Y2_resume, OP_Y4_nmi,   OP_Y2_k0lock,   OP_Y2_k0unlock, OP_Y2_iassignw, OP_Y2_setprio, OP_Y2_tlbw,
        OP_Y2_tlbp,   OP_Y5_ctlbw, OP_Y2_dccleana, OP_Y2_icinva,   OP_J2_pause,    OP_J2_rte,     OP_G4_tfrgpcp};
    emit_constant(program, 0, take_value(program));
    emit_constant(program, 1, take_value(program));
    emit_row(program, TAKE_ONE_OF(program, opcodes));
}

static void emit_step(Program *program) {
    static const uint8_t telling[] = {SREG_SSR,      SREG_CCR,      SREG_IMASK,     SREG_STID,  SREG_VID,
                                      SREG_BESTWAIT, SREG_SCHEDCFG, SREG_PMUEVTCFG, SREG_SYSCFG};
    unsigned kind = take_byte(program) % 15, number;
    switch (kind) {
    case 5: emit_system_write(program, take_byte(program) % 64, take_value(program)); break;
    case 6: // toggles bits
        number = TAKE_ONE_OF(program, telling);
        emit(program, READ_SYSTEM_R4 | number << 16);
        emit_constant(program, 1, take_value(program));
        emit(program, 0xf161c401); // r1 = xor(r1,r4)
        emit(program, WRITE_SYSTEM_R1 | number);
        break;
    case 7: emit(program, READ_SYSTEM_R4 | take_byte(program) % 64 << 16); break;
    case 8: emit_supervisor_instruction(program); break;
    case 9: // long enough for compiled code to be interrupted
        emit_constant(program, 7, 4 * take_byte(program));
        emit(program, DECREMENT_R7), emit(program, COMPARE_R7), emit(program, REPEAT_TWO_PACKETS);
        break;
    case 10: // trap0 or trap1, but no semihosting
        number = take_byte(program);
        emit(program, (number & 8 ? 0x5480c000 : 0x5400c000) | (number % 8 ?: 1) << 2);
        break;
    case 11: emit(program, take_byte(program) % 2 ? SPLAT_R1 : EXTRACT_R4); break;
    case 12 ... 13: emit_interrupt(program); break;
    case 14: emit_descent(program); break;
    default: emit_access(program);
    }
    emit(program, ADD_R4_TO_R6);
}

static void emit_steps(Program *program, unsigned most) {
    for (; most && program->next < program->end && program->count < MAX_WORDS - 64; most--) emit_step(program);
}

// The event table, a handler that skips what faults, one for interrupts, and a main loop that every thread runs.
static void build(Program *program) {
    enum { FIRST_INTERRUPT = 16, SSR_XE = INT32_MIN };
    unsigned on_exception = program->count = VECTORS;
    emit(program, READ_SYSTEM_R4 | SREG_ELR << 16);
    emit(program, ADD_4_TO_R4_IN_R1);
    emit(program, WRITE_SYSTEM_R1 | SREG_ELR);
    emit_row(program, OP_J2_rte);
    unsigned on_interrupt = program->count;
    emit_steps(program, take_byte(program) % 4);
    emit_constant(program, 0, UINT32_MAX);
    emit_row(program, OP_Y2_ciad);
    emit_row(program, OP_J2_rte);
    unsigned on_reset = program->count;
    emit_system_write(program, SREG_EVB, CODE);
    emit_system_write(program, SREG_GEVB, CODE);
    emit_system_write(program, SREG_SYSCFG, SYSCFG_GIE);
    emit_system_write(program, SREG_SSR, SSR_IE | SSR_XE);
    unsigned loop = program->count;
    emit_steps(program, UINT32_MAX);
    emit(program, jump_word(program->count, loop));
    for (unsigned i = 0; i < VECTORS; i++)
        program->words[i] = jump_word(i, !i ? on_reset : i < FIRST_INTERRUPT ? on_exception : on_interrupt);
}

static uint64_t digest_of(const Machine *machine) {
    const Board *board = board_of(machine);
    uint64_t digest = (machine_digest(machine) * 31 + machine->state.clock.idle_time) * 31 + machine->state.halt.kind;
    for (size_t i = 0; i < sizeof board->subsystem; i++) digest = digest * 31 + ((uint8_t *)&board->subsystem)[i];
    for (unsigned i = 0; i < machine->state.thread_count; i++)
        for (unsigned number = 0; number <= SREG_IAD; number++)
            digest = digest * 31 + system_read(&machine->threads[i]->cpu, machine->threads[i]->number, number);
    return digest;
}

// With `pause`, it stops there for a snapshot, and afterwards runs the rest again.
static uint64_t run(const Program *program, EngineKind engine, unsigned pause) {
    MachineOptions options = {.os = OS_STANDALONE,
                              .core = {.program = "../guests/standalone.elf",
                                       .arguments = (char *[]){"program", NULL},
                                       .engine = {.kind = engine, .level = host_best_level(), .compile_at_once = true},
                                       .arch = program->core->arch,
                                       .vector_bytes = 64,
                                       .max_memory = 64 << 20,
                                       .deterministic = true,
                                       .notices = pause ? stdout : NULL}};
    Failure failure;
    Machine *machine = machine_create(&options, &failure);
    REQUIRE(machine && memory_poke(machine->memory, CODE, program->words, 4UL * program->count));
    machine_thread(machine)->cpu.reg[REG_PC] = CODE;
    bool goes_on = !machine_run(machine, pause).kind;
    Snapshot *snapshot = pause && goes_on ? snapshot_take(machine, &failure) : NULL;
    if (goes_on) machine_run(machine, PACKETS - pause);
    uint64_t digest = digest_of(machine);
    if (snapshot) {
        REQUIRE(snapshot_restore(machine, snapshot, &failure));
        machine_run(machine, PACKETS - pause);
        REQUIRE(digest_of(machine) == digest);
    }
    snapshot_destroy(snapshot);
    machine_destroy(machine);
    return digest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Program program = {.next = data, .end = data + size};
    program.core = &TAKE_ONE_OF(&program, cores);
    unsigned choices = take_byte(&program);
    build(&program);
    EngineKind engine = choices % 4 ? ENGINE_INTERP : ENGINE_AUTO;
    REQUIRE(run(&program, engine, choices < 240 ? 0 : choices % 16 * 100) == run(&program, ENGINE_REFERENCE, 0));
    return 0;
}
