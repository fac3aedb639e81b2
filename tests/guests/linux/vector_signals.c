// Handlers that use HVX must leave the vector registers of the code that they interrupt as they were.
#include "tests/guests/linux/linux.h"

#define EACH_V ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"

static volatile int depth, deepest;
static void *escape[5];

// Each V register gets words of `first` plus its number, and Qn is set in byte n of each word.
static void fill(uint32_t first) {
    __asm__ volatile(
        ".irp n,0,1,2,3\n r1 = #-1\n v0 = vsplat(r1)\n r1 = ##1 << (8 * \\n)\n q\\n = vand(v0,r1)\n .endr\n" EACH_V
        "r1 = add(%0,#\\n)\n v\\n = vsplat(r1)\n .endr"
        :
        : "r"(first)
        : "r1");
}

static void expect(uint32_t first) {
    static _Alignas(128) uint32_t words[36][__HVX_LENGTH__ / 4];
    void *next = words;
    __asm__ volatile(EACH_V "vmem(%0++#1) = v\\n\n .endr\n"
                            "r1 = #-1\n .irp n,0,1,2,3\n v0 = vand(q\\n,r1)\n vmem(%0++#1) = v0\n .endr"
                     : "+r"(next)
                     :
                     : "r1", "memory");
    for (int reg = 0; reg < 36; reg++)
        for (int lane = 0; lane < __HVX_LENGTH__ / 4; lane++)
            CHECK(words[reg][lane] == (reg < 32 ? first + reg : 0xffU << 8 * (reg - 32)));
}

static void spoil(int signal, SignalInfo *info, Context *context) {
    fill(7000);
    __asm__ volatile(".irp n,0,1,2,3\n q\\n = not(q\\n)\n .endr");
    depth++;
}

static void nest(int signal, SignalInfo *info, Context *context) {
    int own = ++depth;
    fill(100 * own);
    if (own < deepest) raise(SIGUSR1);
    expect(100 * own);
}

static void interrupt(Handler *handler, uint32_t flags) {
    handle(SIGUSR1, handler, flags);
    fill(1);
    raise(SIGUSR1);
    expect(1);
    CHECK(depth >= deepest && depth > 0);
}

CASE(one_handler) { interrupt(spoil, 0); }
CASE(nested_handlers) { deepest = 50, interrupt(nest, SA_NODEFER); }

CASE(nested_on_the_smallest_alternate_stack) {
    static _Alignas(8) char stack[2048];
    CHECK(sys(SIGALTSTACK, ((uint32_t[]){(uint32_t)stack, 0, sizeof stack}), 0) == 0);
    deepest = 2, interrupt(nest, SA_NODEFER | SA_ONSTACK);
}

CASE(timer_in_a_loop) {
    handle(SIGALRM, spoil, 0);
    fill(1);
    alarm_after(1);
    while (!depth) continue;
    expect(1);
}

CASE(first_use_is_in_the_handler) {
    static _Alignas(128) uint32_t words[32] = {1};
    handle(SIGUSR1, spoil, 0);
    raise(SIGUSR1);
    __asm__ volatile("vmem(%0+#0) = v5" : : "r"(words) : "memory");
    CHECK(depth == 1 && words[0] == 0);
}

// As siglongjmp does: back to a stack and a place, with no rt_sigreturn.
static void jump_out(int signal, SignalInfo *info, Context *context) {
    fill(7000);
    depth++;
    __asm__ volatile("r29 = %0\n r30 = %1\n jumpr %2" : : "r"(escape[0]), "r"(escape[1]), "r"(escape[2]));
}

static void abandon_many_handlers(int signal, SignalInfo *info, Context *context) {
    handle(SIGUSR2, jump_out, SA_NODEFER);
    for (volatile int i = 0; i < 5000; i++)
        __asm__ volatile("memw(##%0) = r29\n memw(##%0+4) = r30\n r1 = ##1f\n memw(##%0+8) = r1\n"
                         "r6 = #178\n trap0(#1)\n r1 = #12\n r6 = #130\n trap0(#1)\n 1:" // tkill(gettid(), SIGUSR2)
                         :
                         : "i"(escape)
                         : "r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r31", "p0", "memory");
}

CASE(handlers_that_never_return) { deepest = 5000, interrupt(abandon_many_handlers, 0); }

static void spoil_and_fork(int signal, SignalInfo *info, Context *context) {
    spoil(signal, info, context);
    int child = fork();
    CHECK(!child || wait_status(child) == 0);
}

CASE(child_returns_from_the_handler) { interrupt(spoil_and_fork, 0); }
