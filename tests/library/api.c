// libhexsim through its header alone. The arguments are tests/guests/library.c built for Linux and for bare metal.
#include "tests/unit/suite.h"
#include "sim/hexsim.h"

#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINUX, STANDALONE, SYSTEMS, ENGINES = 4, VECTOR = 128, PAGE = 4096, DEVICE = 0x50001000, PLENTY = 1 << 30 };

static char **programs;
static hexsim_machine *machine;

#define OK(call) ck_assert_msg((call) == HEXSIM_OK, "%s: %s", #call, hexsim_message(machine))
#define WORDS(...) (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)
#define TRY_CALL(name, ...) hexsim_call(machine, name, WORDS(__VA_ARGS__), PLENTY, NULL)
#define CALL(name, ...) call(name, WORDS(__VA_ARGS__))

static uint32_t call(const char *name, const uint32_t *arguments, size_t count) {
    uint64_t result;
    OK(hexsim_call(machine, name, arguments, count, PLENTY, &result));
    return (uint32_t)result;
}

static hexsim_machine *load(int system, hexsim_engine engine) {
    hexsim_machine *loaded = hexsim_create();
    if (hexsim_set_option(loaded, HEXSIM_OPTION_ENGINE, engine) ||
        hexsim_set_option(loaded, HEXSIM_OPTION_HVX_LENGTH, VECTOR) ||
        hexsim_load(loaded, programs[system], NULL, NULL))
        ck_abort_msg("%s", hexsim_message(loaded));
    return loaded;
}

// Each variant is one system on one engine.
static void start(int variant) {
    machine = load(variant % SYSTEMS, variant / SYSTEMS);
    OK(hexsim_run_to(machine, "main", PLENTY));
}

static void finish(void) { hexsim_destroy(machine); }

static uint32_t symbol(const char *name) {
    uint32_t address;
    OK(hexsim_find_symbol(machine, name, &address, NULL));
    return address;
}

static uint32_t reg(const char *name) {
    uint32_t value;
    OK(hexsim_read_register(machine, name, &value));
    return value;
}

static uint64_t packets(void) { return hexsim_count(machine, HEXSIM_COUNTER_PACKETS); }

static void expect(hexsim_status status, hexsim_status expected, const char *words) {
    ck_assert_int_eq(status, expected);
    ck_assert_msg(strstr(hexsim_message(machine), words), "%s", hexsim_message(machine));
}

START_TEST(calls_leave_the_program_able_to_go_on) {
    start(_i);
    uint32_t stack = reg("sp");
    uint64_t weight;
    OK(hexsim_call(machine, "weigh", WORDS(1, 0xbad, 2, 7, 3, 4, 5, 6), PLENTY, &weight));
    ck_assert_uint_eq(weight, 14ULL << 32 | 91);
    ck_assert_uint_eq(CALL("accumulate", 5), 105);
    expect(hexsim_call(machine, "spin", NULL, 0, 1000, NULL), HEXSIM_LIMIT, "<spin>");
    ck_assert_uint_eq(reg("sp"), stack);
    ck_assert_uint_eq(reg("pc"), symbol("main"));
    uint8_t before[VECTOR] = {9, 8, 7}, after[VECTOR];
    OK(hexsim_write_vector(machine, "v1", before, VECTOR));
    CALL("three_packets", 0); // it changes v1
    OK(hexsim_read_vector(machine, "v1", after, VECTOR));
    ck_assert_mem_eq(after, before, VECTOR);
    ck_assert_int_eq(hexsim_exit_status(machine), -1);
    expect(hexsim_run(machine, HEXSIM_UNLIMITED), HEXSIM_EXITED, "status 47");
    ck_assert_int_eq(hexsim_exit_status(machine), 47);
    ck_assert_int_eq(hexsim_step(machine), HEXSIM_EXITED);
    expect(TRY_CALL("accumulate", 1), HEXSIM_ERROR_STATE, "has ended");
}
END_TEST

START_TEST(counts_are_exact) {
    start(_i);
    uint64_t before = packets(), instructions = hexsim_count(machine, HEXSIM_COUNTER_INSTRUCTIONS);
    uint64_t vectors = hexsim_count(machine, HEXSIM_COUNTER_HVX_INSTRUCTIONS);
    OK(hexsim_call(machine, "three_packets", NULL, 0, 3, NULL));
    ck_assert_uint_eq(packets(), before + 3);
    ck_assert_uint_eq(hexsim_count(machine, HEXSIM_COUNTER_INSTRUCTIONS), instructions + 4);
    ck_assert_uint_eq(hexsim_count(machine, HEXSIM_COUNTER_HVX_INSTRUCTIONS), vectors + 1);
    ck_assert_int_eq(hexsim_call(machine, "three_packets", NULL, 0, 2, NULL), HEXSIM_LIMIT);
    OK(hexsim_write_register(machine, "pc", symbol("spin")));
    OK(hexsim_run(machine, 12345));
    ck_assert_uint_eq(packets(), before + 5 + 12345);
    ck_assert_int_eq(hexsim_run_to(machine, "main", 10), HEXSIM_LIMIT);
}
END_TEST

START_TEST(registers_memory_and_symbols) {
    start(_i);
    uint32_t words[VECTOR / 4], buffer, size, offset;
    OK(hexsim_write_register(machine, "pc", symbol("three_packets")));
    OK(hexsim_step(machine));
    ck_assert_uint_eq(reg("r1"), 2);
    OK(hexsim_write_register(machine, "r1", 0x1234));
    OK(hexsim_step(machine));
    OK(hexsim_read_vector(machine, "v1", words, sizeof words));
    ck_assert_uint_eq(words[31], 0x1234);
    OK(hexsim_write_register(machine, "p3:0", 0x11223344));
    ck_assert_uint_eq(reg("p2"), 0x22);

    OK(hexsim_allocate(machine, 2 * PAGE, &buffer));
    OK(hexsim_write_memory(machine, buffer + PAGE - 64, words, sizeof words));
    CALL("double_vector", buffer, buffer + PAGE);
    OK(hexsim_read_memory(machine, buffer, words, sizeof words));
    ck_assert(words[15] == 0x2468 && words[16] == 0);

    OK(hexsim_find_symbol(machine, "total", &buffer, &size));
    ck_assert_str_eq(hexsim_symbol_at(machine, buffer + 3, &offset), "total");
    ck_assert(size == 4 && offset == 3);
}
END_TEST

START_TEST(mistakes_are_named_and_harmless) {
    machine = hexsim_create();
    uint32_t word;
    expect(hexsim_step(machine), HEXSIM_ERROR_STATE, "no program");
    expect(hexsim_set_option(machine, HEXSIM_OPTION_HVX_LENGTH, 96), HEXSIM_ERROR_ARGUMENT, "96");
    expect(hexsim_set_option(machine, HEXSIM_OPTION_ARCH, 61), HEXSIM_ERROR_ARGUMENT, "61");
    expect(hexsim_set_option(machine, 999, 0), HEXSIM_ERROR_ARGUMENT, "999");
    expect(hexsim_load(machine, "/missing", NULL, NULL), HEXSIM_ERROR_NOT_FOUND, "/missing");
    expect(hexsim_load(machine, "/bin/sh", NULL, NULL), HEXSIM_ERROR_PROGRAM, "/bin/sh");
    OK(hexsim_set_text_option(machine, HEXSIM_OPTION_SYSROOT, "/missing"));
    expect(hexsim_load(machine, programs[LINUX], NULL, NULL), HEXSIM_ERROR_HOST, "sysroot");
    OK(hexsim_set_text_option(machine, HEXSIM_OPTION_SYSROOT, NULL));
    OK(hexsim_set_option(machine, HEXSIM_OPTION_ARCH, 68));
    OK(hexsim_load(machine, programs[LINUX], (const char *[]){"a", "b", "c", NULL}, NULL));
    OK(hexsim_read_memory(machine, reg("sp"), &word, 4));
    ck_assert_uint_eq(word, 3); // argc
    expect(hexsim_load(machine, programs[LINUX], NULL, NULL), HEXSIM_ERROR_STATE, "already");
    expect(TRY_CALL("nothing", 0), HEXSIM_ERROR_NOT_FOUND, "\"nothing\"");
    expect(hexsim_read_register(machine, "v0", &word), HEXSIM_ERROR_NOT_FOUND, "\"v0\"");
    expect(hexsim_read_vector(machine, "v0", &word, 4), HEXSIM_ERROR_ARGUMENT, "128 bytes");
    expect(hexsim_read_memory(machine, 16, &word, 4), HEXSIM_ERROR_ADDRESS, "0x00000010");
    expect(hexsim_write_memory(machine, UINT32_MAX, &word, 4), HEXSIM_ERROR_ADDRESS, "end of memory");
    expect(hexsim_allocate(machine, UINT32_MAX, &word), HEXSIM_ERROR_ADDRESS, "no room");
    ck_assert_int_eq((int)CALL("try_fork", 0), -EPERM);
    expect(TRY_CALL("wait_for_ever", 0), HEXSIM_DEADLOCKED, "futex");
    ck_assert_int_eq(hexsim_run(machine, PLENTY), HEXSIM_EXITED);
    ck_assert_int_eq(hexsim_exit_status(machine), 42);
    finish();
    machine = load(STANDALONE, HEXSIM_ENGINE_AUTO);
    expect(TRY_CALL("accumulate", 0), HEXSIM_ERROR_STATE, "no stack");
}
END_TEST

START_TEST(a_fault_can_be_mended) {
    start(LINUX);
    uint32_t packet, address;
    unsigned cause;
    ck_assert(!hexsim_last_fault(machine, NULL, NULL, NULL));
    OK(hexsim_write_register(machine, "pc", symbol("load")));
    OK(hexsim_write_register(machine, "r0", 0x11));
    expect(hexsim_step(machine), HEXSIM_FAULTED, "misaligned load");
    ck_assert(hexsim_last_fault(machine, &packet, &cause, &address));
    ck_assert(packet == symbol("load") && cause == 0x20 && address == 0x11);
    ck_assert_int_eq(hexsim_exit_status(machine), 128 + SIGBUS);
    OK(hexsim_write_register(machine, "r0", symbol("total")));
    OK(hexsim_step(machine));
    ck_assert_uint_eq(reg("r0"), 100);
}
END_TEST

static hexsim_trap_action triple(void *action, hexsim_machine *trapped, hexsim_trap kind, uint32_t number) {
    if (kind != HEXSIM_TRAP0 || number != 7) return HEXSIM_TRAP_PASS;
    OK(hexsim_write_register(trapped, "r0", 3 * reg("r0")));
    expect(hexsim_step(trapped), HEXSIM_ERROR_STATE, "hook");
    return *(hexsim_trap_action *)action;
}

START_TEST(a_hook_serves_traps) {
    start(_i);
    hexsim_trap_action action = HEXSIM_TRAP_HANDLED;
    hexsim_hook_traps(machine, triple, &action);
    ck_assert_uint_eq(CALL("trap_seven", 5), 16);
    action = HEXSIM_TRAP_STOP;
    uint64_t before = packets();
    ck_assert_int_eq(TRY_CALL("trap_seven", 5), HEXSIM_INTERRUPTED);
    ck_assert_uint_eq(packets(), before + 1);
    ck_assert_int_eq(hexsim_run(machine, PLENTY), HEXSIM_EXITED);
}
END_TEST

// Each read gives the number of reads so far. Offset 64 refuses.
typedef struct Device {
    uint32_t reads, writes;
    uint8_t bytes[2 * VECTOR];
} Device;

static bool read_device(void *context, uint32_t offset, void *bytes, size_t size) {
    if (offset == 64 || fegetround() != FE_TONEAREST) return false;
    feraiseexcept(FE_INEXACT);
    memset(bytes, 0, size);
    ((Device *)context)->reads++;
    memcpy(bytes, &((Device *)context)->reads, 4);
    return true;
}

static bool write_device(void *context, uint32_t offset, const void *bytes, size_t size) {
    if (offset == 64) return false;
    ((Device *)context)->writes++;
    memcpy(((Device *)context)->bytes + offset, bytes, size);
    return true;
}

START_TEST(a_device_sees_each_access_once) {
    start(_i);
    Device device = {0};
    uint32_t page;
    OK(hexsim_allocate(machine, PAGE, &page));
    ck_assert_uint_eq(CALL("sum_loads", page, 30000), 0); // the loop is compiled, and the page in the soft TLB
    hexsim_snapshot *before;
    OK(hexsim_take_snapshot(machine, &before));
    OK(hexsim_map_device(machine, page, PAGE, read_device, write_device, &device));
    ck_assert_uint_eq(CALL("sum_loads", page, 30000), 30000 * 30001 / 2);
    OK(hexsim_restore_snapshot(machine, before));
    hexsim_destroy_snapshot(before);
    ck_assert_uint_eq(CALL("load_and_store", page, page + 4, 0x0a0b0c0d), 30001);
    ck_assert(device.writes == 1 && device.bytes[4] == 0x0d && device.bytes[7] == 0x0a);
    ck_assert_uint_eq(CALL("round_up_and_load", page) & 0xc0003f, 0xc00000);

    uint8_t bytes[VECTOR] = {[1] = 11, 12, 13, [127] = 14}, mask[VECTOR] = {[1] = 1, 1, [127] = 1};
    OK(hexsim_write_vector(machine, "v0", bytes, VECTOR));
    OK(hexsim_write_vector(machine, "q0", mask, VECTOR));
    CALL("store_masked", page + VECTOR);
    ck_assert(device.writes == 3 && device.bytes[VECTOR + 127] == 14);
    ck_assert_mem_eq(device.bytes + VECTOR, "\0\x0b\x0c\0", 4);
    expect(hexsim_read_memory(machine, page, bytes, 1), HEXSIM_ERROR_ADDRESS, "no memory");
    expect(hexsim_map_device(machine, page - PAGE, 2 * PAGE, NULL, NULL, NULL), HEXSIM_ERROR_ARGUMENT, "in the way");
    expect(hexsim_map_device(machine, DEVICE, 4, NULL, NULL, NULL), HEXSIM_ERROR_ARGUMENT, "whole pages");
}
END_TEST

START_TEST(faults_stay_precise_with_devices) {
    start(_i * SYSTEMS + LINUX);
    Device device = {0};
    uint32_t total = symbol("total"), address;
    OK(hexsim_map_device(machine, DEVICE, PAGE, read_device, write_device, &device));
    OK(hexsim_map_device(machine, DEVICE + PAGE, PAGE, read_device, NULL, &device));
    const uint32_t pairs[][2] = {{DEVICE, 8}, {8, DEVICE}, {DEVICE, total + 1}, {DEVICE + 2, total}};
    for (unsigned i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        ck_assert_int_eq(TRY_CALL("load_and_store", pairs[i][0], pairs[i][1]), HEXSIM_FAULTED);
        ck_assert_int_eq(TRY_CALL("store_and_load", pairs[i][0], pairs[i][1]), HEXSIM_FAULTED);
    }
    ck_assert_int_eq(TRY_CALL("load_and_store", DEVICE, DEVICE + PAGE), HEXSIM_FAULTED);
    ck_assert_int_eq(TRY_CALL("load_and_store", DEVICE + 64, total, 1), HEXSIM_FAULTED);
    ck_assert_int_eq(TRY_CALL("load_and_store", total, DEVICE + 64), HEXSIM_FAULTED);
    ck_assert(hexsim_last_fault(machine, NULL, NULL, &address) && address == DEVICE + 64);
    ck_assert(device.reads == 0 && device.writes == 0);
    ck_assert_uint_eq(CALL("load", total), 100);
}
END_TEST

START_TEST(snapshots_go_back_and_forth) {
    start(_i);
    hexsim_snapshot *early, *late;
    uint32_t first, again;
    uint64_t before = packets();
    OK(hexsim_take_snapshot(machine, &early));
    OK(hexsim_allocate(machine, 1, &first));
    CALL("store", first, 9);
    CALL("accumulate", 1);
    OK(hexsim_take_snapshot(machine, &late));
    ck_assert_int_eq(hexsim_run(machine, PLENTY), HEXSIM_EXITED);
    OK(hexsim_restore_snapshot(machine, early));
    ck_assert_uint_eq(packets(), before);
    ck_assert_uint_eq(CALL("accumulate", 0), 100);
    OK(hexsim_allocate(machine, 1, &again));
    ck_assert(again == first && CALL("load", first) == 0);
    OK(hexsim_restore_snapshot(machine, late));
    ck_assert(CALL("accumulate", 0) == 101 && CALL("load", first) == 9);
    hexsim_destroy_snapshot(late);
    finish();
    start(_i);
    expect(hexsim_restore_snapshot(machine, early), HEXSIM_ERROR_ARGUMENT, "another machine");
    hexsim_destroy_snapshot(early);
}
END_TEST

static uint32_t allocate(size_t size, size_t alignment) {
    uint32_t address;
    hexsim_status status = hexsim_allocate_aligned(machine, size, alignment, &address);
    if (status != HEXSIM_OK || address % alignment) ck_abort_msg("%zu bytes: %s", size, hexsim_message(machine));
    return address;
}

START_TEST(guards_catch_the_guest_and_the_host) {
    start(_i);
    static uint8_t bytes[62000];
    uint32_t buffer, neighbour, address;
    OK(hexsim_allocate(machine, 2000, &buffer));
    OK(hexsim_allocate(machine, 2000, &neighbour));
    expect(hexsim_write_memory(machine, buffer, bytes, sizeof bytes), HEXSIM_ERROR_ADDRESS,
           "outside, at offset 2000 of the buffer of 2000 bytes");
    expect(hexsim_read_memory(machine, buffer + 1, bytes, 2000), HEXSIM_ERROR_ADDRESS, "offset 2000");
    expect(hexsim_write_memory(machine, buffer - 1, bytes, 2), HEXSIM_ERROR_ADDRESS, "offset -1");
    CALL("fill", buffer, 2000, 7);
    expect(TRY_CALL("fill", buffer, sizeof bytes, 7), HEXSIM_FAULTED, "offset 4096 of the buffer of 2000 bytes");
    ck_assert_ptr_nonnull(strstr(hexsim_message(machine), "<fill+"));
    ck_assert_uint_eq(CALL("load", neighbour), 0);
    expect(TRY_CALL("load", neighbour - 4), HEXSIM_FAULTED, "offset -4");
    expect(TRY_CALL("fill", buffer, 2001, 0), HEXSIM_FAULTED, "offset 2000 of the buffer of 2000 bytes");
    ck_assert(hexsim_last_fault(machine, NULL, NULL, &address) && address == buffer + 2000);
    OK(hexsim_read_memory(machine, buffer, bytes, 2000));

    CALL("store", buffer + 2004, 1); // no argument is in the buffer
    expect(hexsim_read_memory(machine, buffer, bytes, 1), HEXSIM_FAULTED, "offset 2004");
    uint32_t small = allocate(5, 4);
    CALL("store", small - 4, 1);
    expect(hexsim_free(machine, small), HEXSIM_FAULTED, "offset -4 of the buffer of 5 bytes");

    OK(hexsim_free(machine, buffer));
    ck_assert_uint_ne(allocate(2000, PAGE), buffer);
    expect(TRY_CALL("load", buffer + 8), HEXSIM_FAULTED, "at offset 8 of the freed buffer");
    expect(hexsim_read_memory(machine, buffer, bytes, 1), HEXSIM_ERROR_ADDRESS, "freed buffer");
    expect(hexsim_free(machine, buffer), HEXSIM_ERROR_ADDRESS, "is freed");
    expect(hexsim_free(machine, neighbour + 4), HEXSIM_ERROR_ADDRESS, "no buffer starts");
    expect(hexsim_allocate_aligned(machine, 1, 24, &address), HEXSIM_ERROR_ARGUMENT, "not 24");
    OK(hexsim_free(machine, 0));
}
END_TEST

START_TEST(buffers_may_be_many_and_their_room_is_used_again) {
    start(_i);
    for (int i = 0; i < 200000; i++) allocate(16, 8);
    for (int i = 0; i < 70000; i++) allocate(PAGE, PAGE);
    for (int i = 0; i < 100; i++) OK(hexsim_free(machine, allocate(100 << 20, PAGE)));
}
END_TEST

// Each buffer is filled with its own number, so two that overlap, or one that is not zeroed, show.
START_TEST(random_buffers_keep_their_bytes) {
    start(_i);
    enum { SLOTS = 200, LARGEST = 1 << 17 };
    static uint8_t expected[LARGEST];
    uint32_t addresses[SLOTS] = {0}, sizes[SLOTS] = {0};
    unsigned seed = 1;
    for (int round = 0; round < 8000; round++) {
        int slot = rand_r(&seed) % SLOTS;
        void *bytes;
        if (addresses[slot]) {
            OK(hexsim_view_buffer(machine, addresses[slot], &bytes));
            ck_assert(!memcmp(bytes, memset(expected, slot + 1, sizes[slot]), sizes[slot]));
            OK(hexsim_free(machine, addresses[slot]));
        }
        sizes[slot] = rand_r(&seed) % LARGEST >> rand_r(&seed) % 18;
        addresses[slot] = allocate(sizes[slot], 1 << rand_r(&seed) % 13);
        OK(hexsim_view_buffer(machine, addresses[slot], &bytes));
        ck_assert(!memcmp(bytes, memset(expected, 0, sizes[slot]), sizes[slot]));
        if (sizes[slot]) CALL("fill", addresses[slot] + sizes[slot] - 1, 1, 0);
        memset(bytes, slot + 1, sizes[slot]);
    }
}
END_TEST

START_TEST(snapshots_hold_buffers_and_what_a_view_wrote) {
    start(_i);
    hexsim_snapshot *snapshot;
    uint32_t buffer = allocate(8, 8), *words;
    OK(hexsim_take_snapshot(machine, &snapshot));
    OK(hexsim_view_buffer(machine, buffer, (void **)&words));
    for (int round = 0; round < 2; round++) {
        words[1] = 9;
        ck_assert_uint_eq(CALL("load", buffer + 4), 9);
        OK(hexsim_restore_snapshot(machine, snapshot));
        ck_assert_uint_eq(words[1], 0);
    }
    OK(hexsim_free(machine, buffer));
    OK(hexsim_restore_snapshot(machine, snapshot));
    ck_assert_uint_eq(CALL("load", buffer), 0);
    OK(hexsim_free(machine, buffer));
    hexsim_destroy_snapshot(snapshot);
}
END_TEST

START_TEST(the_checker_follows_buffers_through_snapshots) {
    machine = hexsim_create();
    OK(hexsim_set_option(machine, HEXSIM_OPTION_ENGINE, _i / SYSTEMS));
    OK(hexsim_set_option(machine, HEXSIM_OPTION_HVX_LENGTH, VECTOR));
    OK(hexsim_set_text_option(machine, HEXSIM_OPTION_CHECK, "heap,uninit"));
    OK(hexsim_load(machine, programs[_i % SYSTEMS], NULL, NULL));
    OK(hexsim_run_to(machine, "main", PLENTY));
    uint32_t in = allocate(40, VECTOR), out = allocate(VECTOR, VECTOR), cause;
    uint8_t bytes[VECTOR];
    hexsim_snapshot *snapshot;
    OK(hexsim_mark_undefined(machine, in + 8, 4));
    OK(hexsim_take_snapshot(machine, &snapshot));
    for (int round = 0; round < 2; round++) {
        expect(TRY_CALL("load", in + 40), HEXSIM_FAULTED, "just past the end of a buffer of 40 bytes");
        ck_assert(hexsim_last_fault(machine, NULL, &cause, NULL) && cause == HEXSIM_CAUSE_FINDING);
        CALL("load", in + 8);
        expect(hexsim_check_result(machine, 4), HEXSIM_FAULTED, "byte 0 of the result");
        CALL("store", in + 8, 1);
        CALL("double_vector", out, in);
        OK(hexsim_read_memory(machine, out, bytes, 40));
        expect(hexsim_read_memory(machine, out, bytes, VECTOR), HEXSIM_FAULTED, "the first is byte 40");
        OK(hexsim_free(machine, in));
        expect(TRY_CALL("load", in), HEXSIM_FAULTED, "freed buffer");
        OK(hexsim_restore_snapshot(machine, snapshot));
    }
    hexsim_destroy_snapshot(snapshot);
}
END_TEST

static bool stop_at_second_poll(void *polls) { return ++*(int *)polls == 2; }

START_TEST(a_poll_hook_can_interrupt) {
    start(_i);
    int polls = 0;
    hexsim_hook_poll(machine, stop_at_second_poll, &polls);
    ck_assert_int_eq(hexsim_call(machine, "spin", NULL, 0, HEXSIM_UNLIMITED, NULL), HEXSIM_INTERRUPTED);
    ck_assert_int_eq(polls, 2);
    ck_assert_uint_eq(CALL("accumulate", 1), 101);
}
END_TEST

enum { ROUNDS = 30000000 }; // enough for the default engine to start its compiler too

static void *scramble_on_own_machine(void *state) {
    uint32_t seed = *(uint64_t *)state;
    hexsim_machine *own = load(LINUX, seed % 2 ? HEXSIM_ENGINE_JIT : HEXSIM_ENGINE_AUTO);
    hexsim_call(own, "scramble", WORDS(seed, ROUNDS), PLENTY, state);
    hexsim_destroy(own);
    return NULL;
}

START_TEST(machines_run_on_threads_and_leave_signals_alone) {
    struct sigaction before[NSIG] = {0}, after;
    for (int number = 1; number < NSIG; number++) sigaction(number, NULL, &before[number]);
    pthread_t threads[4];
    uint64_t states[4] = {0, 1, 2, 3};
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, scramble_on_own_machine, &states[i]);
    for (uint32_t i = 0, state = 0; i < 4; state = ++i) {
        pthread_join(threads[i], NULL);
        for (int round = 0; round < ROUNDS; round++) state = (state ^ state >> 15) * 0x2c1b3c6d + 1;
        ck_assert_uint_eq((uint32_t)states[i], state);
    }
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &after) == 0) ck_assert(after.sa_handler == before[number].sa_handler);
}
END_TEST

static void *interrupt_soon(void *target) {
    usleep(20000);
    hexsim_interrupt(target);
    return NULL;
}

START_TEST(another_thread_can_interrupt) {
    start(LINUX);
    pthread_t thread;
    pthread_create(&thread, NULL, interrupt_soon, machine);
    fesetround(FE_UPWARD);
    ck_assert_int_eq(hexsim_call(machine, _i ? "spin" : "sleep_long", NULL, 0, HEXSIM_UNLIMITED, NULL),
                     HEXSIM_INTERRUPTED);
    ck_assert_int_eq(fegetround(), FE_UPWARD);
    pthread_join(thread, NULL);
    ck_assert_uint_eq(CALL("accumulate", 1), 101);
}
END_TEST

START_TEST(a_closed_pipe_ends_the_guest_alone) {
    int ends[2];
    ck_assert(pipe(ends) == 0 && dup2(ends[1], STDIN_FILENO) == STDIN_FILENO && close(ends[0]) == 0);
    start(LINUX);
    expect(TRY_CALL("write_byte", STDIN_FILENO), HEXSIM_KILLED, "SIGPIPE");
    ck_assert_int_eq(hexsim_exit_status(machine), 128 + SIGPIPE);
}
END_TEST

static int32_t open_in_guest(const char *name) {
    uint32_t address;
    OK(hexsim_allocate(machine, strlen(name) + 1, &address));
    OK(hexsim_write_memory(machine, address, name, strlen(name)));
    return (int32_t)CALL("open_name", address);
}

START_TEST(the_sandbox_and_limits_bind_the_guest_alone) {
    char folder[] = "/tmp/hexsim-api.XXXXXX";
    machine = hexsim_create();
    OK(hexsim_set_text_option(machine, HEXSIM_OPTION_SANDBOX, mkdtemp(folder)));
    OK(hexsim_set_option(machine, HEXSIM_OPTION_MAX_OPEN_FILES, 4));
    OK(hexsim_set_option(machine, HEXSIM_OPTION_MAX_MEMORY, 8 << 20));
    ck_assert_int_eq(hexsim_set_option(machine, HEXSIM_OPTION_MAX_THREADS, 1 << 20), HEXSIM_ERROR_ARGUMENT);
    OK(hexsim_load(machine, programs[LINUX], NULL, NULL));
    ck_assert_int_eq(open_in_guest(programs[LINUX]), -ENOENT);
    ck_assert_int_eq(access(programs[LINUX], R_OK), 0);
    ck_assert_int_eq(open_in_guest("/"), 3);
    ck_assert_int_eq(open_in_guest("/"), -EMFILE);
    ck_assert_int_eq((int32_t)CALL("map_bytes", 16 << 20), -ENOMEM);
    umask(027);
    CALL("set_umask", 0777);
    ck_assert_uint_eq(umask(0), 027);
    ck_assert_int_eq(rmdir(folder), 0);
}
END_TEST

START_TEST(the_limit_on_disk_space_can_be_set) {
    machine = hexsim_create();
    OK(hexsim_set_option(machine, HEXSIM_OPTION_MAX_DISK, 1 << 20));
    OK(hexsim_load(machine, programs[LINUX], NULL, NULL));
    ck_assert_int_eq((int32_t)CALL("make_file", 1 << 19), 0);
    ck_assert_int_lt((int32_t)CALL("make_file", 1 << 21), 0);
}
END_TEST

static char event_log[8];
static uint64_t event_times[8];

static void log_event(void *letter, hexsim_machine *owner) {
    event_times[strlen(event_log)] = hexsim_time(owner);
    strncat(event_log, letter, 1);
    ck_assert_int_eq(hexsim_step(owner), HEXSIM_ERROR_STATE);
}

START_TEST(timed_events_come_in_order_and_snapshots_hold_them) {
    static char letters[] = "abcd";
    hexsim_snapshot *snapshot;
    machine = load(STANDALONE, _i);
    ck_assert_int_eq(hexsim_schedule(machine, 0, log_event, letters), HEXSIM_ERROR_ARGUMENT);
    ck_assert_int_eq(hexsim_set_line(machine, 1024, true), HEXSIM_ERROR_ARGUMENT);
    for (int i = 0; i < 4; i++) OK(hexsim_schedule(machine, i == 2 ? 50 : 100, log_event, letters + i));
    hexsim_cancel(machine, log_event, letters + 1);
    OK(hexsim_take_snapshot(machine, &snapshot));
    OK(hexsim_run(machine, 150));
    OK(hexsim_restore_snapshot(machine, snapshot));
    OK(hexsim_run(machine, 150));
    hexsim_destroy_snapshot(snapshot);
    ck_assert_str_eq(event_log, "cadcad");
    ck_assert_mem_eq(event_times, ((uint64_t[]){50, 100, 100, 50, 100, 100}), 6 * sizeof(uint64_t));
}
END_TEST

int main(int argc, char **argv) {
    if (argc != 1 + SYSTEMS) return EXIT_FAILURE;
    programs = argv + 1;
    TCase *tests = tcase_create("api");
    tcase_add_checked_fixture(tests, NULL, finish);
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, calls_leave_the_program_able_to_go_on, 0, SYSTEMS * ENGINES);
    tcase_add_loop_test(tests, counts_are_exact, 0, SYSTEMS * ENGINES);
    tcase_add_loop_test(tests, registers_memory_and_symbols, 0, SYSTEMS);
    tcase_add_test(tests, mistakes_are_named_and_harmless);
    tcase_add_test(tests, a_fault_can_be_mended);
    tcase_add_loop_test(tests, a_hook_serves_traps, 0, SYSTEMS);
    tcase_add_loop_test(tests, a_device_sees_each_access_once, 0, SYSTEMS * ENGINES);
    tcase_add_loop_test(tests, faults_stay_precise_with_devices, 0, ENGINES);
    tcase_add_loop_test(tests, snapshots_go_back_and_forth, 0, SYSTEMS);
    tcase_add_loop_test(tests, guards_catch_the_guest_and_the_host, 0, SYSTEMS * ENGINES);
    tcase_add_loop_test(tests, buffers_may_be_many_and_their_room_is_used_again, 0, SYSTEMS);
    tcase_add_loop_test(tests, random_buffers_keep_their_bytes, 0, SYSTEMS);
    tcase_add_loop_test(tests, snapshots_hold_buffers_and_what_a_view_wrote, 0, SYSTEMS);
    tcase_add_loop_test(tests, the_checker_follows_buffers_through_snapshots, 0, SYSTEMS * ENGINES);
    tcase_add_loop_test(tests, a_poll_hook_can_interrupt, 0, SYSTEMS);
    tcase_add_test(tests, machines_run_on_threads_and_leave_signals_alone);
    tcase_add_loop_test(tests, another_thread_can_interrupt, 0, 2);
    tcase_add_test(tests, a_closed_pipe_ends_the_guest_alone);
    tcase_add_test(tests, the_sandbox_and_limits_bind_the_guest_alone);
    tcase_add_test(tests, the_limit_on_disk_space_can_be_set);
    tcase_add_loop_test(tests, timed_events_come_in_order_and_snapshots_hold_them, 0, ENGINES);
    return run_suite("libhexsim", tests);
}
