// A short run for the fuzzers to debug: threads, vectors, a trap, a signal's handler, and a fault within that.
#include "tests/guests/linux/linux.h"

HVX_Vector vectors[2];
int total;
static Thread other;

static void work(Thread *self) {
    for (int i = 0; i < 10; i++) {
        HVX_Vector amount = Q6_V_vsplat_R(total++);
        vectors[!self] = Q6_V_vmux_QVV(Q6_Q_vcmp_gt_VwVw(amount, vectors[0]), amount, vectors[1]);
    }
}

static void fault_again(int signal, SignalInfo *info, Context *context) { *(volatile int *)total = signal; }

CASE(fuzzed) {
    start(&other, work);
    work(NULL);
    __builtin_debugtrap();
    join(&other);
    handle(SIGSEGV, fault_again, 0);
    *(volatile int *)(total * 4) = 0;
}
