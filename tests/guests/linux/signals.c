#include "tests/guests/linux/linux.h"

static volatile int count, depth, deepest;
static SignalInfo last;
static uint32_t handler_stack;
static char *page;
static int ends[2];

static void record(int signal, SignalInfo *info, Context *context) {
    CHECK(signal == info->number);
    last = *info;
    handler_stack = (uint32_t)&signal;
    count++;
}

static void check_frame(int signal, SignalInfo *info, Context *context) {
    const uint32_t *frame = (uint32_t *)info - 2, *code = __builtin_return_address(0);
    CHECK((uint32_t)frame % 8 == 0 && (char *)context - (char *)frame == 136);
    CHECK(frame[0] == 0x7800d166 && frame[1] == 0x5400c004 && code[0] == frame[0] && code[1] == frame[1]);
    CHECK(context->r[6] == TKILL && context->r[0] == 0 && context->r[20] == 20 && context->m1 == 21);
    CHECK(context->lc1 == 22 && context->predicates == 0x12345678 && context->cs1 == 23);
    CHECK(((uint32_t *)context->pc)[-1] == 0x5400c004 && context->blocked == 1 << (SIGUSR2 - 1));
    context->r[20] = 99;
    __asm__ volatile("m1 = %0\n lc1 = %0\n p3:0 = %0\n cs1 = %0" : : "r"(0) : "p0", "p1", "p2", "p3");
}

CASE(frame_holds_the_registers) {
    handle(SIGUSR1, check_frame, 0);
    mask(SIG_BLOCK, SIGUSR2);
    uint32_t after[5], id = sys(GETTID);
    __asm__ volatile("r20 = #21\n m1 = r20\n r20 = #22\n lc1 = r20\n r20 = #23\n cs1 = r20\n"
                     "r20 = ##0x12345678\n p3:0 = r20\n r20 = #20\n"
                     "r0 = %1\n r1 = #10\n r6 = #130\n trap0(#1)\n"
                     "memw(%0) = r20\n r0 = m1\n memw(%0+#4) = r0\n r0 = lc1\n memw(%0+#8) = r0\n"
                     "r0 = cs1\n memw(%0+#12) = r0\n r0 = p3:0\n memw(%0+#16) = r0"
                     :
                     : "r"(after), "r"(id)
                     : "r0", "r1", "r6", "r20", "p0", "p1", "p2", "p3", "lc1", "m1", "memory");
    CHECK(after[0] == 99 && after[1] == 21 && after[2] == 22 && after[3] == 23 && after[4] == 0x12345678);
}

#define EACH_CONTROL ".irp control,sa0,lc0,sa1,lc1,m0,m1,gp,ugp,cs0,cs1\n"

static void clear_controls(int signal, SignalInfo *info, Context *context) {
    __asm__ volatile(EACH_CONTROL "\\control = %0\n .endr" : : "r"(0));
}

CASE(control_registers_come_back) {
    uint32_t after[10], *next = after, id = sys(GETTID);
    handle(SIGUSR1, clear_controls, 0);
    __asm__ volatile("r1 = #0\n" EACH_CONTROL "r1 = add(r1,#64)\n \\control = r1\n .endr\n"
                     "r0 = %1\n r1 = #10\n r6 = #130\n trap0(#1)\n" EACH_CONTROL
                     "r1 = \\control\n memw(%0++#4) = r1\n .endr"
                     : "+&r"(next)
                     : "r"(id)
                     : "r0", "r1", "r6", "memory");
    for (int i = 0; i < 10; i++) CHECK(after[i] == 64 * (i + 1));
}

static void open_page(int signal, SignalInfo *info, Context *context) {
    CHECK(info->code == 2 && info->field[0] == (uint32_t)page + 4);
    CHECK(context->r[20] == 5 && count++ == 0); // the other store and the addition have not happened
    CHECK(sys(MPROTECT, page, PAGE, PROT_RW) == 0);
}

CASE(faulting_packet_is_retried) {
    page = map_pages(1, PROT_READ, MAP_PRIVATE);
    handle(SIGSEGV, open_page, 0);
    __asm__ volatile("r20 = #5\n { r20 = add(r20,#1); memw(%0) = r20; memw(%1+#4) = r20 }\n memw(%1) = r20"
                     :
                     : "r"(&count), "r"(page)
                     : "r20", "memory");
    CHECK(count == 5 && page[4] == 5 && page[0] == 6);
}

static void skip_word(int signal, SignalInfo *info, Context *context) {
    record(signal, info, context);
    if (signal != SIGTRAP) context->pc += 4;
}

CASE(each_fault_has_its_signal) {
    for (int signal = SIGILL; signal <= SIGSEGV; signal++)
        if (signal != SIGKILL) handle(signal, skip_word, 0);
    __asm__ volatile("r0 = memw(%0)" : : "r"(BAD) : "r0", "memory");
    CHECK(last.number == SIGSEGV && last.code == 1 && last.field[0] == BAD);
    __asm__ volatile("r0 = memw(%0)" : : "r"((char *)&last + 2) : "r0", "memory");
    CHECK(last.number == SIGBUS && last.code == 1 && last.field[0] == (uint32_t)&last + 2);
    __asm__ volatile(".word 0" : : : "memory");
    CHECK(last.number == SIGILL && *(uint32_t *)last.field[0] == 0);
    __asm__ volatile("trap0(#0xdb)" : : : "memory");
    CHECK(last.number == SIGTRAP && count == 4);
}

CASE(blocked_signals_merge_and_real_time_ones_queue) {
    uint64_t pending;
    for (int signal = SIGUSR1; signal <= SIGRT; signal += SIGRT - SIGUSR1) {
        count = 0;
        handle(signal, record, 0);
        mask(SIG_BLOCK, signal);
        for (int i = 0; i < 3; i++) raise(signal);
        CHECK(count == 0 && sys(SIGPENDING, &pending, 8) == 0 && pending == 1ULL << (signal - 1));
        mask(SIG_UNBLOCK, signal);
        CHECK(count == (signal == SIGRT ? 3 : 1) && last.code == -6 && (long)last.field[0] == sys(GETPID));
    }
}

static void raise_again(int signal, SignalInfo *info, Context *context) {
    if (++depth > deepest) deepest = depth;
    if (++count < 3) raise(signal);
    depth--;
}

CASE(handler_blocks_its_own_signal_unless_told) {
    handle(SIGUSR1, raise_again, 0);
    raise(SIGUSR1);
    CHECK(count == 3 && deepest == 1);
    count = 0;
    handle(SIGUSR1, raise_again, SA_NODEFER);
    raise(SIGUSR1);
    CHECK(count == 3 && deepest == 3);
}

static void check_mask(int signal, SignalInfo *info, Context *context) {
    uint64_t blocked;
    CHECK(sys(SIGPROCMASK, 0, 0, &blocked, 8) == 0 && blocked == (1 << (SIGUSR1 - 1) | 1 << (SIGUSR2 - 1)));
    count++;
}

CASE(both_layouts_of_an_action) {
    uint32_t plain[] = {(uint32_t)check_mask, 0x80000000, 1 << (SIGUSR2 - 1), 0}, old[5];
    uint32_t with_restorer[] = {(uint32_t)check_mask, 0x04000000, 0xffffffff, 1 << (SIGUSR2 - 1), 0};
    CHECK(sys(SIGACTION, SIGUSR1, plain, 0, 8) == 0);
    raise(SIGUSR1);
    CHECK(sys(SIGACTION, SIGUSR1, with_restorer, old, 8) == 0 && old[0] == 0); // the first was for one use
    raise(SIGUSR1);
    CHECK(count == 2 && sys(SIGACTION, SIGKILL, plain, 0, 8) == -EINVAL);
}

static void exit_if_on_page(int signal, SignalInfo *info, Context *context) {
    uint32_t stack[3];
    CHECK(sys(SIGALTSTACK, 0, stack) == 0 && stack[1] == 1 && sys(SIGALTSTACK, stack) == -EPERM);
    exit((uint32_t)stack - (uint32_t)page >= PAGE);
}

static int recurse(volatile int *outer) {
    volatile int inner[200] = {*outer};
    return recurse(inner) + inner[0];
}

CASE(overflow_is_handled_on_the_alternate_stack) {
    page = map_pages(1, PROT_RW, MAP_PRIVATE);
    uint32_t stack[] = {(uint32_t)page, 0, 100};
    CHECK(sys(SIGALTSTACK, stack) == -ENOMEM);
    stack[2] = PAGE;
    CHECK(sys(SIGALTSTACK, stack) == 0);
    handle(SIGUSR1, record, 0);
    raise(SIGUSR1);
    CHECK(handler_stack - (uint32_t)page >= PAGE);
    handle(SIGSEGV, exit_if_on_page, SA_ONSTACK);
    exit(1 + recurse(&count));
}

static void fill_pipe(int signal, SignalInfo *info, Context *context) { write(ends[1], "x", 1); }

CASE(interrupted_calls_fail_or_restart) {
    char byte;
    int32_t time[2] = {20, 0};
    CHECK(sys(PIPE2, ends) == 0);
    handle(SIGALRM, record, 0);
    int32_t repeating[4] = {0, 2000, 0, 2000}; // a single alarm might come before the call
    CHECK(sys(SETITIMER, 0, repeating) == 0 && sys(READ, ends[0], &byte, 1) == -EINTR);
    handle(SIGALRM, fill_pipe, SA_RESTART);
    CHECK(sys(READ, ends[0], &byte, 1) == 1 && byte == 'x');
    CHECK(sys(NANOSLEEP, time, time) == -EINTR && time[0] > 0 && time[0] < 20);
}

CASE(suspending_and_waiting) {
    uint64_t none = 0, wanted = 1ULL << (SIGRT - 1), blocked;
    int32_t brief[2] = {0, MILLISECOND};
    handle(SIGALRM, record, 0);
    mask(SIG_BLOCK, SIGALRM);
    alarm_after(1);
    CHECK(sys(SIGSUSPEND, &none, 8) == -EINTR && count == 1);
    CHECK(sys(SIGPROCMASK, 0, 0, &blocked, 8) == 0 && blocked == 1 << (SIGALRM - 1));
    mask(SIG_BLOCK, SIGRT);
    CHECK(sys(SIGTIMEDWAIT, &wanted, &last, brief, 8) == -EAGAIN);
    SignalInfo sent = {.code = -1, .field[2] = 77};
    CHECK(sys(SIGQUEUEINFO, sys(GETPID), SIGRT, &sent) == 0);
    CHECK(sys(SIGTIMEDWAIT, &wanted, &last, 0, 8) == SIGRT && last.field[2] == 77);
}

CASE(timers_interrupt_a_loop) {
    int32_t value[4] = {0, 0, 5, 0};
    CHECK(sys(SETITIMER, 0, value) == 0 && sys(GETITIMER, 0, value) == 0 && value[2] <= 5 && value[2] + value[3] > 0);
    handle(SIGALRM, record, 0);
    handle(SIGVTALRM, record, 0);
    alarm_after(1);
    while (count < 1) continue;
    CHECK(sys(SETITIMER, 1, ((int32_t[]){0, 0, 0, 1000})) == 0);
    while (count < 2) continue;
    CHECK(last.number == SIGVTALRM);
}

CASE(posix_timer) {
    int32_t event[16] = {42, SIGRT, 0}, value[4] = {0, MILLISECOND, 0, MILLISECOND}, timer;
    uint64_t wanted = 1ULL << (SIGRT - 1);
    mask(SIG_BLOCK, SIGRT);
    CHECK(sys(TIMER_CREATE, 1, event, &timer) == 0 && sys(TIMER_SETTIME, timer, 0, value) == 0);
    sleep_for(5);
    CHECK(sys(SIGTIMEDWAIT, &wanted, &last, 0, 8) == SIGRT && last.code == -2 && last.field[1] >= 3 &&
          last.field[2] == 42);
    CHECK(sys(TIMER_GETTIME, timer, value) == 0 && value[1] == MILLISECOND);
    CHECK(sys(TIMER_DELETE, timer) == 0 && sys(TIMER_DELETE, timer) == -EINVAL);
}

CASE(broken_pipe) {
    CHECK(sys(PIPE2, ends) == 0 && sys(CLOSE, ends[0]) == 0);
    handle(SIGPIPE, record, 0);
    CHECK(write(ends[1], "x", 1) == -EPIPE && count == 1);
    handle(SIGPIPE, (Handler *)1, 0);
    CHECK(write(ends[1], "x", 1) == -EPIPE && count == 1);
}
