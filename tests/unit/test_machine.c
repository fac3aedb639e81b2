// What debuggers and embedders rely on: a run can be divided, interrupted and saved without changing it.
#include "tests/unit/suite.h"
#include "sim/machine.h"
#include "sim/core/snapshot.h"
#include "sim/os.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Two threads race to update one word, so its final value depends on where each turn ends.
static const uint32_t code[] = {
    0xbffdff10, // r16 = add(r29,#-0x8)
    0x0000443c, // immext(#0x10f00)
    0x7800c000, // r0 = ##0x10f00
    0x7800db86, // r6 = #0xdc
    0x5400c004, // trap0(#0x1)
    0x7060c011, // r17 = r0
    0x0000430d, // immext(#0xc340)
    0x7800c212, // r18 = ##0xc350
    0x9190c002, // r2 = memw(r16+#0x0)
    0x7071c003, // r3 = r17
    0xe102c063, // r3 += mpyi(r2,#0x3)
    0xa190c300, // memw(r16+#0x0) = r3
    0xbff2fff2, // r18 = add(r18,#-0x1)
    0x7512c000, // p0 = cmp.eq(r18,#0x0)
    0x5cfff0f4, // if (!p0) jump:t back to the load
    0x7800c0a0, // r0 = #0x5
    0x7800cba6, // r6 = #0x5d
    0x5400c004, // trap0(#0x1)
};

enum { ROUNDS = 50000, PACKETS = 4 + 2 * (2 + 7 * ROUNDS + 3), STATUS = 5, BASE = 0x10000 };

static DescriptorPath path;

static void write_program(void) {
    struct {
        Elf32_Ehdr header;
        Elf32_Phdr segment;
        char code[sizeof code];
    } file = {.header = {.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
                         .e_type = ET_EXEC,
                         .e_machine = EM_QDSP6,
                         .e_version = EV_CURRENT,
                         .e_entry = BASE + offsetof(typeof(file), code),
                         .e_phoff = sizeof(Elf32_Ehdr),
                         .e_phentsize = sizeof(Elf32_Phdr),
                         .e_phnum = 1},
              .segment = {PT_LOAD, 0, BASE, BASE, sizeof file, sizeof file, PF_R | PF_X, 4}};
    memcpy(file.code, code, sizeof code);
    int descriptor = memfd_create("program", 0);
    ck_assert_int_eq(write(descriptor, &file, sizeof file), sizeof file);
    path = descriptor_path(descriptor);
}

static Machine *create(EngineKind kind) {
    static char *const none[] = {NULL};
    MachineOptions options = {
        .core = {
            .program = path.text, .arguments = none, .environment = none, .engine.kind = kind, .deterministic = true}};
    Failure failure = {0};
    Machine *machine = machine_create(&options, &failure);
    ck_assert_msg(machine, "%.200s", failure.text);
    return machine;
}

static uint32_t *shared_word(Machine *machine) {
    return memory_span(machine->memory, machine_thread(machine)->cpu.reg[16], 4, ACCESS_WRITE);
}

// Runs the machine to its end, destroys it, and gives the word.
static uint32_t finish(Machine *machine) {
    MachineHalt halt = machine_run(machine, UINT64_MAX);
    ck_assert_int_eq(halt.kind, HALT_EXITED);
    ck_assert_int_eq(halt.status, STATUS);
    ck_assert_int_eq(machine_run(machine, 1).kind, HALT_EXITED);
    ck_assert_uint_eq(machine->state.counters.packets, PACKETS);
    uint32_t word = *shared_word(machine);
    machine_destroy(machine);
    return word;
}

START_TEST(a_run_in_pieces_is_the_same_run) {
    unsigned seed = _i;
    Machine *machine = create(ENGINE_INTERP);
    for (uint64_t done = 0;;) {
        uint64_t piece = rand_r(&seed) % (_i % 2 ? 4 : 150000);
        if (machine_run(machine, piece).kind != HALT_NONE) break;
        done += piece;
        if (machine->state.counters.packets != done) ck_abort_msg("it did not stop at packet %d", (int)done);
    }
    ck_assert_uint_eq(finish(machine), finish(create(ENGINE_REFERENCE)));
}

START_TEST(the_word_depends_on_the_turns) {
    Machine *machine = create(ENGINE_INTERP);
    machine_run(machine, 1001);
    machine_yield(machine);
    ck_assert_uint_ne(finish(machine), finish(create(ENGINE_INTERP)));
}

START_TEST(an_interrupt_stops_one_machine_once) {
    Machine *machine = create(ENGINE_INTERP), *other = create(ENGINE_INTERP);
    machine_run(machine, 1000);
    host_interrupt(machine->host);
    uint32_t undisturbed = finish(other);
    ck_assert_int_eq(machine_run(machine, UINT64_MAX).kind, HALT_INTERRUPTED);
    ck_assert_uint_eq(finish(machine), undisturbed);
}

START_TEST(copying_the_state_saves_the_run) {
    Machine *machine = create(ENGINE_INTERP), *copy = create(ENGINE_INTERP);
    machine_run(machine, 123456);
    machine_run(copy, 400000);
    copy->state = machine->state;
    memcpy(copy->os_state, machine->os_state, machine->os->state_bytes);
    for (unsigned i = 0; i < machine->state.thread_count; i++) {
        memcpy(copy->threads[i], machine->threads[i], sizeof(Thread) + machine->os->thread_bytes);
        copy->threads[i]->cpu.memory = copy->memory;
    }
    *shared_word(copy) = *shared_word(machine);
    ck_assert_uint_eq(finish(copy), finish(machine));
}

START_TEST(snapshots_restore_in_any_order) {
    enum { COUNT = 4, SPACING = 170001 };
    Machine *machine = create(ENGINE_INTERP), *other = create(ENGINE_INTERP);
    Snapshot *snapshots[COUNT];
    Failure failure;
    for (int i = 0; i < COUNT; i++) {
        snapshots[i] = snapshot_take(machine, &failure);
        machine_run(machine, SPACING);
    }
    ck_assert(!snapshot_restore(other, snapshots[0], &failure));
    uint32_t word = finish(other);
    for (int i = 0; i < COUNT; i++) {
        int index = (3 * i + 2) % COUNT;
        memory_map(machine->memory, 2 * BASE, PAGE_BYTES, ACCESS_READ);
        ck_assert(snapshot_restore(machine, snapshots[index], &failure));
        ck_assert(!memory_is_mapped(machine->memory, 2 * BASE));
        ck_assert_uint_eq(machine->state.counters.packets, (uint64_t)index * SPACING);
        ck_assert_int_eq(machine_run(machine, UINT64_MAX).kind, HALT_EXITED);
        ck_assert_uint_eq(*shared_word(machine), word);
    }
    snapshot_destroy(snapshots[0]);
    machine_destroy(machine);
    for (int i = 1; i < COUNT; i++) snapshot_destroy(snapshots[i]);
}

int main(void) {
    TCase *tests = tcase_create("machine");
    tcase_add_checked_fixture(tests, write_program, NULL);
    tcase_add_loop_test(tests, a_run_in_pieces_is_the_same_run, 0, 4);
    tcase_add_test(tests, the_word_depends_on_the_turns);
    tcase_add_test(tests, an_interrupt_stops_one_machine_once);
    tcase_add_test(tests, copying_the_state_saves_the_run);
    tcase_add_test(tests, snapshots_restore_in_any_order);
    return run_suite("machine", tests);
}
