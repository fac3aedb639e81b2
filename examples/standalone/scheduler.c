// A pre-emptive scheduler: tasks in user mode share one hardware thread, and the timer takes it from them in turn.
#include "examples/standalone/devices.h"
#include "examples/standalone/runtime.h"

enum { TICKS_PER_SLICE = TIMER_HERTZ / 20000, STACK_WORDS = 1024, LOG_LENGTH = 4096 };

// All that a task without vectors needs to go on. The assembly below knows this layout.
typedef struct Context {
    _Alignas(8) uint32_t r[32];
    uint32_t loops[4], modifiers[2], predicates, usr, pc, ssr;
} Context;

typedef struct Task {
    Context context;
    char letter;
    uint32_t wakes_at; // a slice
    bool has_ended;
    uint64_t stack[STACK_WORDS / 2];
} Task;

enum { IDLE, PRIMES, CHECKSUM, SLEEPER, TASK_COUNT };

static Task tasks[TASK_COUNT];
static unsigned current, last_busy;
static volatile uint32_t slices;
static char log_of_slices[LOG_LENGTH];
static uint32_t interrupted_at; // a hash of the addresses
uint64_t kernel_stack[STACK_WORDS / 2];

// ---- The kernel ----

// SGP1 points to the running task's context. Both events save that, and then resume the one that `handle` chooses.
__asm__(".text\n"
        ".globl on_interrupt, on_trap1\n"
        ".type on_interrupt, @function\n"
        ".macro each_pair action\n"
        "   .irp pair, 3:2,5:4,7:6,9:8,11:10,13:12,15:14,17:16,19:18,21:20,23:22,25:24,27:26,29:28,31:30\n"
        "   \\action r\\pair\n"
        "   .endr\n"
        ".endm\n"
        ".macro save pair; memd(r0++#8) = \\pair; .endm\n"
        ".macro load pair; \\pair = memd(r0++#8); .endm\n"
        "on_interrupt: on_trap1:\n"
        "   crswap(r0,sgp1)\n"
        "   { memw(r0+#4) = r1; r0 = add(r0,#8) }\n"
        "   each_pair save\n"
        "   r1 = sgp1; memw(r0+#-128) = r1\n"
        "   r3:2 = c1:0; save r3:2; r3:2 = c3:2; save r3:2; r3:2 = c7:6; save r3:2\n"
        "   r2 = p3:0; r3 = usr; save r3:2; r2 = elr; r3 = ssr; save r3:2\n"
        "   r29 = ##kernel_stack + 4096\n"
        "   call handle\n"
        "   sgp1 = r0\n"
        "   { r1 = r0; r0 = add(r0,#128) }\n"
        "   load r3:2; c1:0 = r3:2; load r3:2; c3:2 = r3:2; load r3:2; c7:6 = r3:2\n"
        "   load r3:2; p3:0 = r2; usr = r3; load r3:2; elr = r2; ssr = r3\n"
        "   r0 = add(r1,#8)\n"
        "   each_pair load\n"
        "   r1:0 = memd(r1+#0)\n"
        "   rte\n"
        ".size on_interrupt, . - on_interrupt");

static bool is_ready(const Task *task) { return !task->has_ended && task->wakes_at <= slices; }

static unsigned next_task(void) {
    for (unsigned step = 0; step < TASK_COUNT - 1; step++) {
        unsigned index = 1 + (last_busy + step) % (TASK_COUNT - 1);
        if (is_ready(&tasks[index])) return last_busy = index;
    }
    return IDLE;
}

enum { FIRST_INTERRUPT_CAUSE = 0xc0, CALL_SLEEP = 20, CALL_END = 21 };

Context *handle(void) {
    Task *task = &tasks[current];
    unsigned cause = task->context.ssr & 0xff;
    if (cause >= FIRST_INTERRUPT_CAUSE) {
        if (slices < LOG_LENGTH - 1) log_of_slices[slices] = task->letter;
        slices++;
        interrupted_at = interrupted_at * 31 + task->context.pc;
        timer_repeat(TICKS_PER_SLICE);
        interrupt_done();
    } else if (cause == CALL_SLEEP) {
        task->wakes_at = slices + task->context.r[0];
    } else {
        task->has_ended = true;
    }
    current = next_task();
    return &tasks[current].context;
}

static void sleep(uint32_t slice_count) {
    register uint32_t r0 __asm__("r0") = slice_count;
    __asm__ volatile("trap1(#%1)" : : "r"(r0), "i"(CALL_SLEEP) : "memory");
}

static void end_task(void) { __asm__ volatile("trap1(#%0)" : : "i"(CALL_END)); }

static void create_task(unsigned index, char letter, void (*function)(void)) {
    Task *task = &tasks[index];
    task->letter = letter;
    task->context.pc = (uintptr_t)function;
    task->context.r[29] = (uintptr_t)(task->stack + STACK_WORDS / 2);
    task->context.r[31] = (uintptr_t)end_task;
    task->context.ssr = SSR_USER | SSR_EXCEPTION | SSR_INTERRUPTS; // rte clears the second
}

// ---- The tasks, of which only the last ever gives way ----

static volatile uint32_t prime_count, checksum, wakings;

static void count_primes(void) {
    enum { LIMIT = 60000 };
    static bool is_composite[LIMIT];
    for (uint32_t number = 2; number < LIMIT; number++) {
        if (is_composite[number]) continue;
        prime_count++;
        for (uint32_t multiple = 2 * number; multiple < LIMIT; multiple += number) is_composite[multiple] = true;
    }
}

// The CRC-32 of the bytes 0, 1, ... 255, 0, 1 and so on.
static void sum_bytes(void) {
    uint32_t crc = ~0U;
    for (uint32_t i = 0; i < 30000; i++) {
        crc ^= i & 0xff;
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    checksum = ~crc;
}

static void wake_now_and_then(void) {
    for (; wakings < 5; wakings++) sleep(8);
}

static bool have_all_ended(void) {
    for (unsigned index = IDLE + 1; index < TASK_COUNT; index++)
        if (!tasks[index].has_ended) return false;
    return true;
}

// This becomes the idle task. While it waits, the simulator skips the time.
int main(void) {
    tasks[IDLE].letter = '.';
    create_task(PRIMES, 'p', count_primes);
    create_task(CHECKSUM, 'c', sum_bytes);
    create_task(SLEEPER, 's', wake_now_and_then);
    WRITE_SYSTEM(sgp1, &tasks[IDLE].context);
    devices_map();
    timer_start(TICKS_PER_SLICE);
    WRITE_SYSTEM(ssr, READ_SYSTEM(ssr) | SSR_INTERRUPTS);
    while (!have_all_ended()) SUPERVISOR(WAIT_R0, 0, 0);
    WRITE_SYSTEM(ssr, READ_SYSTEM(ssr) & ~SSR_INTERRUPTS);
    printf("%u primes, checksum %08x, %u wakings\n", (unsigned)prime_count, (unsigned)checksum, (unsigned)wakings);
    printf("slices %s\ninterrupted at %08x\n", log_of_slices, (unsigned)interrupted_at);
    return 0;
}
