// libhexsim: Hexagon machines inside a host program. Build with `pkg-config --cflags --libs hexsim`.
//
//     hexsim_machine *machine = hexsim_create();
//     uint32_t arguments[] = {6, 7};
//     uint64_t product;
//     if (hexsim_load(machine, "kernels.elf", NULL, NULL) != HEXSIM_OK ||
//         hexsim_call(machine, "multiply", arguments, 2, 1000000, &product) != HEXSIM_OK)
//         fprintf(stderr, "%s\n", hexsim_message(machine));
//     hexsim_destroy(machine);
//
// The library never exits, prints or installs a signal handler. It leaves the floating-point environment as it found
// it, and no thread of its own outlasts a call. The guest gets copies of the three standard streams and may open
// files; it cannot fork, run host programs or signal other processes.
//
// Machines share nothing, so each may run on its own thread. A machine and its snapshots belong to one thread at a
// time; only hexsim_interrupt is exempt. Strings and arrays are copied. Pointers must not be NULL unless that is
// allowed below.
//
// Versions 1.x keep these names, numbers and meanings. They may add functions and enumerators, so be ready for a
// status or a kind of trap that is not listed here.
#ifndef HEXSIM_H
#define HEXSIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define HEXSIM_VERSION "1.0"

// Of the library that is running, which may be later than this header.
const char *hexsim_version(void);

// ---- Machines ----

typedef struct hexsim_machine hexsim_machine;

// A negative status is an error, and the call has changed nothing. A positive one says why the guest stopped early.
typedef enum hexsim_status {
    HEXSIM_OK = 0,

    HEXSIM_EXITED = 1,      // see hexsim_exit_status; it will not run again
    HEXSIM_KILLED = 2,      // by a signal, as from abort(); likewise
    HEXSIM_FAULTED = 3,     // and nothing in the guest handles it; see hexsim_last_fault
    HEXSIM_DEADLOCKED = 4,  // every thread waits for another
    HEXSIM_INTERRUPTED = 5, // by hexsim_interrupt or a hook
    HEXSIM_LIMIT = 6,       // hexsim_run_to or hexsim_call ran out of packets
    HEXSIM_FAILED = 7,      // the simulator cannot go on, as when the host or the guest's limit has no more memory

    HEXSIM_ERROR_ARGUMENT = -1,
    HEXSIM_ERROR_STATE = -2,     // the call is not possible now, as before hexsim_load or from a hook
    HEXSIM_ERROR_NOT_FOUND = -3, // there is no such file, symbol or register
    HEXSIM_ERROR_PROGRAM = -4,   // the file is not a Hexagon program that can be loaded
    HEXSIM_ERROR_ADDRESS = -5,   // the guest has no memory there
    HEXSIM_ERROR_HOST = -6,      // the host lacks memory or something else that is needed
} hexsim_status;

// An empty machine, or NULL if the host is out of memory.
hexsim_machine *hexsim_create(void);

// It may be NULL. Not from one of its own hooks.
void hexsim_destroy(hexsim_machine *machine);

// Explains to a person the latest status other than HEXSIM_OK; for a fault, this is the full report. The text has no
// final newline, lasts until the next such status, and may be worded differently by another version.
const char *hexsim_message(const hexsim_machine *machine);

// Each has the meaning of hexsim's option of that name, and 0 is its default.
typedef enum hexsim_option {
    HEXSIM_OPTION_HVX_LENGTH = 1,       // 64 or 128
    HEXSIM_OPTION_ARCH = 2,             // 60, 62, ... 73
    HEXSIM_OPTION_OS = 3,               // a hexsim_os
    HEXSIM_OPTION_ENGINE = 4,           // a hexsim_engine
    HEXSIM_OPTION_DETERMINISTIC = 5,    // 0 or 1
    HEXSIM_OPTION_ALLOW_MISALIGNED = 6, // 0 or 1
    HEXSIM_OPTION_SYSROOT = 7,          // text, or NULL
    HEXSIM_OPTION_SANDBOX = 8,          // likewise; it confines the guest, never the host program
    HEXSIM_OPTION_MAX_MEMORY = 9,       // in bytes
    HEXSIM_OPTION_MAX_THREADS = 10,
    HEXSIM_OPTION_MAX_OPEN_FILES = 11,
    HEXSIM_OPTION_MAX_DISK = 12, // in bytes
    HEXSIM_OPTION_TIMING = 13,   // 0 or 1; or as text, which turns it on, parameters such as "l2_kb=256,l2_miss=300"
    HEXSIM_OPTION_HARDWARE_THREADS = 14,
    HEXSIM_OPTION_SUBSYSTEM_BASE = 15,
    HEXSIM_OPTION_CHECK = 16,        // text such as "default" or "heap,align", or NULL; or else 1 for "default"
    HEXSIM_OPTION_SUPPRESSIONS = 17, // a file's path, or NULL
} hexsim_option;

typedef enum hexsim_os { HEXSIM_OS_DETECT = 0, HEXSIM_OS_LINUX = 1, HEXSIM_OS_STANDALONE = 2 } hexsim_os;

typedef enum hexsim_engine {
    HEXSIM_ENGINE_AUTO = 0,
    HEXSIM_ENGINE_INTERP = 1,
    HEXSIM_ENGINE_JIT = 2,
    HEXSIM_ENGINE_REFERENCE = 3,
} hexsim_engine;

// Only before hexsim_load. An option that this version does not know is HEXSIM_ERROR_ARGUMENT.
hexsim_status hexsim_set_option(hexsim_machine *machine, hexsim_option option, uint64_t value);
hexsim_status hexsim_set_text_option(hexsim_machine *machine, hexsim_option option, const char *text);

// Loads the machine's one program and leaves it before its first packet. The lists end with NULL, as for execve.
// NULL for `arguments` stands for the path alone, and for `environment` for no variables.
//
// The file may also be a shared object that needs no other library. It is relocated, and its constructors are run.
hexsim_status hexsim_load(hexsim_machine *machine, const char *path, const char *const *arguments,
                          const char *const *environment);

// ---- Running ----
// Packets are counted over all of the guest's threads. How a run is divided into calls makes no difference to it.

#define HEXSIM_UNLIMITED UINT64_MAX

// HEXSIM_OK means that exactly so many packets have run.
hexsim_status hexsim_run(hexsim_machine *machine, uint64_t packets);

// Runs one packet.
hexsim_status hexsim_step(hexsim_machine *machine);

// Runs until the current thread is about to run the packet at a symbol, which may be at once. This goes a packet at a
// time: it is meant for getting through start-up code, to "main".
hexsim_status hexsim_run_to(hexsim_machine *machine, const char *symbol, uint64_t max_packets);

// Calls a guest function on the current thread's stack. The first six words go in r0 to r5 and the others on the stack,
// so a 64-bit argument is two words, low first, from an even index. *result, which may be NULL, gets r1:0 if the
// function returns: cast it to a 32-bit function's type.
//
// However the call ends, the thread then has all its registers back, and the program can go on or take another call.
// What the function did to memory stays, and its packets count. A function that needs start-up code to have run (a C
// library, or a standalone program's stack and HVX) needs hexsim_run_to(machine, "main", ...) first.
hexsim_status hexsim_call(hexsim_machine *machine, const char *function, const uint32_t *arguments, size_t count,
                          uint64_t max_packets, uint64_t *result);
hexsim_status hexsim_call_address(hexsim_machine *machine, uint32_t function, const uint32_t *arguments, size_t count,
                                  uint64_t max_packets, uint64_t *result);

// What the last call that returned left in v0, or in v1:0 if `size` is that of two vectors. Vector arguments are put in
// v0, v1 and so on with hexsim_write_vector.
hexsim_status hexsim_vector_result(hexsim_machine *machine, void *bytes, size_t size);

// Makes the present run, or else the next, end soon with HEXSIM_INTERRUPTED, even if the guest is waiting. Once the
// program is loaded, this may be called from any thread, hook or signal handler.
void hexsim_interrupt(hexsim_machine *machine);

// The guest's status after HEXSIM_EXITED, 128 + the signal after HEXSIM_KILLED or HEXSIM_FAULTED, and otherwise -1.
int hexsim_exit_status(const hexsim_machine *machine);

// Of the latest HEXSIM_FAULTED, or false if there was none: the address of the packet, the architecture's number for
// the cause (0 for a trap), and the address of the access that failed, if one did. Each pointer may be NULL. A packet
// that faults has no effect, so a run may go on once the cause is mended. For a write beside a buffer that was found
// afterwards, the packet is 0.
bool hexsim_last_fault(const hexsim_machine *machine, uint32_t *packet, unsigned *cause, uint32_t *address);

typedef enum hexsim_counter {
    HEXSIM_COUNTER_PACKETS = 1,
    HEXSIM_COUNTER_INSTRUCTIONS = 2,
    HEXSIM_COUNTER_HVX_INSTRUCTIONS = 3,
    HEXSIM_COUNTER_CYCLES = 4, // the timing model's, or without it 2 for each packet
} hexsim_counter;

// Since the program was loaded, with the constructors of a shared object, or 0 for a counter that this version does not
// know.
uint64_t hexsim_count(const hexsim_machine *machine, hexsim_counter counter);

// With HEXSIM_OPTION_TIMING, the cycles, stalls and misses since the program was loaded, as a JSON object with those
// members of --stats. Restoring a snapshot takes back only the cycles. The text lasts until the next call of this.
hexsim_status hexsim_timing(hexsim_machine *machine, const char **json);

// ---- Registers ----
// They are the current thread's, which is the one that ran last, and have the assembler's names.

// "r0", "sp", "lr", "pc", "p0", "p3:0", "usr", "lc0" and so on. A write changes the bits that the guest could, and
// "pc".
hexsim_status hexsim_read_register(hexsim_machine *machine, const char *name, uint32_t *value);
hexsim_status hexsim_write_register(hexsim_machine *machine, const char *name, uint32_t value);

// The bytes in a vector at present, or 0 before hexsim_load. If neither HEXSIM_OPTION_HVX_LENGTH nor a Linux program's
// file gives the length, this is 128, and the first vector instruction ends the run with HEXSIM_FAILED.
size_t hexsim_vector_length(const hexsim_machine *machine);

// "v0" to "v31", "z0", "z1", and "q0" to "q3" with a byte of 0 or 1 for each bit. `size` must be the vector length.
hexsim_status hexsim_read_vector(hexsim_machine *machine, const char *name, void *bytes, size_t size);
hexsim_status hexsim_write_vector(hexsim_machine *machine, const char *name, const void *bytes, size_t size);

// ---- Memory and symbols ----

// Addresses are as the current thread sees them; one that a standalone program's TLB lacks is taken as physical.
// Permissions are ignored, so code can be patched. A device's range is HEXSIM_ERROR_ADDRESS.
hexsim_status hexsim_read_memory(hexsim_machine *machine, uint32_t address, void *bytes, size_t size);
hexsim_status hexsim_write_memory(hexsim_machine *machine, uint32_t address, const void *bytes, size_t size);

// A function, variable or label. `size` may be NULL, and gets 0 if the file gives none. Here and elsewhere, a C++
// name may be written as "dsp::scale(int)", or with as little of that as tells it from the others.
hexsim_status hexsim_find_symbol(hexsim_machine *machine, const char *name, uint32_t *address, uint32_t *size);

// The symbol that covers an address, or NULL. `offset` may be NULL. The name lasts as long as the program.
const char *hexsim_symbol_at(hexsim_machine *machine, uint32_t address, uint32_t *offset);

// What the debug information says of a function, as JSON; docs/library.md has the form. The text lasts until the next
// call of this.
hexsim_status hexsim_signature(hexsim_machine *machine, const char *function, const char **json);

// ---- Buffers ----
// The pages round a buffer allow no access, so a guest that strays that far faults at once. A write to the rest of the
// buffer's own page is found afterwards: when a call that had the buffer as an argument returns, or when the buffer is
// read or freed. That function then does its work but gives HEXSIM_FAULTED. The host program's own reads and writes are
// checked to the byte, and give HEXSIM_ERROR_ADDRESS.

// Finds room for a buffer, which is zeroed, writable, aligned to 4096 bytes and rounded up to whole words of 4. It
// lasts until it is freed or an earlier snapshot is restored. A standalone program has to leave 0xa0000000 to
// 0xcfffffff free for this.
hexsim_status hexsim_allocate(hexsim_machine *machine, size_t size, uint32_t *address);

// The same with exactly `size` bytes, and aligned to a power of 2 up to 4096. Buffers share pages if both numbers are
// 1024 or less, so there can be millions of those.
hexsim_status hexsim_allocate_aligned(hexsim_machine *machine, size_t size, size_t alignment, uint32_t *address);

// It may be 0. The address is not given out again soon, so that a later use of it faults.
hexsim_status hexsim_free(hexsim_machine *machine, uint32_t address);

// The buffer's own bytes, which the host program may read and write between runs for as long as the buffer lasts.
// Code must be written with hexsim_write_memory instead.
hexsim_status hexsim_view_buffer(hexsim_machine *machine, uint32_t address, void **bytes);

// ---- The checker ----
// With HEXSIM_OPTION_CHECK, a finding ends a run or a call with HEXSIM_FAULTED and this cause, before its packet has
// run. A run that is taken up again goes past it. Buffers are guarded to the byte, for loads too.
#define HEXSIM_CAUSE_FINDING 0x5f

// These two give HEXSIM_FAULTED if the check uninit has found undefined bytes there. hexsim_read_memory does the first
// by itself, after its work. The bytes then count as defined, as do all of a buffer's after hexsim_view_buffer.
hexsim_status hexsim_check_memory(hexsim_machine *machine, uint32_t address, size_t size);

// For the last call that returned: the first `size` bytes of r1:0, or else a vector or a pair.
hexsim_status hexsim_check_result(hexsim_machine *machine, size_t size);

// For bytes that the guest is to write before anything depends on them, such as a buffer for its output.
hexsim_status hexsim_mark_undefined(hexsim_machine *machine, uint32_t address, size_t size);

// ---- Hooks ----
// They are called on the thread that runs the machine, and must return to it.

typedef enum hexsim_trap { HEXSIM_TRAP0 = 0, HEXSIM_TRAP1 = 1, HEXSIM_TRAP_BRKPT = 2 } hexsim_trap;

typedef enum hexsim_trap_action {
    HEXSIM_TRAP_PASS = 0,    // on to the system call, semihosting or the guest's own handler
    HEXSIM_TRAP_HANDLED = 1, // go on from "pc"
    HEXSIM_TRAP_STOP = 2,    // the same, but first end the run with HEXSIM_INTERRUPTED
} hexsim_trap_action;

// The trap's packet is complete, and "pc" is the next one. The hook may use registers, memory, symbols and counters,
// but not run the machine, map a device, or take or restore a snapshot.
typedef hexsim_trap_action hexsim_trap_hook(void *context, hexsim_machine *machine, hexsim_trap kind, uint32_t number);

// Replaces the machine's one hook. NULL removes it.
void hexsim_hook_traps(hexsim_machine *machine, hexsim_trap_hook *hook, void *context);

// Called some fifty times a second while the guest runs, and when a signal to this thread disturbs its wait. True ends
// the run with HEXSIM_INTERRUPTED. It must not use the machine.
typedef bool hexsim_poll_hook(void *context);

// Replaces the machine's one such hook. NULL removes it.
void hexsim_hook_poll(hexsim_machine *machine, hexsim_poll_hook *hook, void *context);

// A load or store of 1 to 128 little-endian bytes, at an offset into the device. False makes the packet fault. These
// run in the middle of a packet, with the default floating-point environment, and may call only hexsim_interrupt
// and the functions for interrupt lines and timed events.
typedef bool hexsim_read_hook(void *context, uint32_t offset, void *bytes, size_t size);
typedef bool hexsim_write_hook(void *context, uint32_t offset, const void *bytes, size_t size);

// Puts a device in the place of whatever memory or built-in device is at a physical range, until the program ends. The
// address and the size are multiples of 4096. An access without a hook faults, as do a fetch, a scatter, a gather, a
// system call's access, and one that lies partly outside.
//
// A device sees each access once, and none from a packet that faults, unless the fault is a device's refusal of a later
// access. A packet's loads come before its stores. A masked store comes as its runs of enabled bytes.
hexsim_status hexsim_map_device(hexsim_machine *machine, uint32_t address, uint32_t size, hexsim_read_hook *read,
                                hexsim_write_hook *write, void *context);

// ---- Interrupt lines and timed events ----
// Only a standalone program has these. The functions may be called between runs, and from any hook but the poll hook.

// Sets one of the L2VIC's 1024 inputs. The program chooses whether it counts the level or the rising edge.
hexsim_status hexsim_set_line(hexsim_machine *machine, unsigned line, bool high);

// The machine's clock, in nanoseconds. It jumps to the next event when every thread waits.
uint64_t hexsim_time(const hexsim_machine *machine);

// It runs between two packets, and may do what a trap hook may.
typedef void hexsim_event_hook(void *context, hexsim_machine *machine);

// Calls the hook once, when the clock has gone on by `delay`, which is not 0. Events of one time come in the order in
// which they were scheduled. After a million with no packet between them, the run ends with HEXSIM_DEADLOCKED.
hexsim_status hexsim_schedule(hexsim_machine *machine, uint64_t delay, hexsim_event_hook *hook, void *context);

// Drops the events that have both this hook and this context.
void hexsim_cancel(hexsim_machine *machine, hexsim_event_hook *hook, void *context);

// ---- Snapshots ----

// A machine's threads, memory, counters, operating system, built-in devices, interrupt lines and timed events at one
// moment. Other hooks, your own devices and the host's files are no part of it. Its cost goes by the memory that has
// changed since the last one was taken or restored.
typedef struct hexsim_snapshot hexsim_snapshot;

// It fails while the guest has a shared mapping.
hexsim_status hexsim_take_snapshot(hexsim_machine *machine, hexsim_snapshot **snapshot);

// In any order, any number of times, even after the guest has ended; but only to the same machine and program.
hexsim_status hexsim_restore_snapshot(hexsim_machine *machine, const hexsim_snapshot *snapshot);

// Before or after its machine is destroyed. It may be NULL.
void hexsim_destroy_snapshot(hexsim_snapshot *snapshot);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
