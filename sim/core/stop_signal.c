#include "sim/core/stop_signal.h"

#include <signal.h>

int signal_for_stop(CpuStop stop, const Event *event) {
    if (stop == STOP_FLOAT_TRAP) return SIGFPE;
    if (stop == STOP_TRAP1) return SIGILL;
    if (stop != STOP_FAULT) return SIGTRAP;
    switch (event->cause) {
    case CAUSE_FETCH_DENIED:
    case CAUSE_LOAD_DENIED:
    case CAUSE_STORE_DENIED:
    case CAUSE_FETCH_NOT_USER:
    case CAUSE_LOAD_NOT_USER:
    case CAUSE_STORE_NOT_USER:
    case CAUSE_OUTSIDE_VTCM:
    case CAUSE_STACK_LIMIT: return SIGSEGV;
    case CAUSE_HOST_MEMORY:
    case CAUSE_MISALIGNED_PC:
    case CAUSE_MISALIGNED_LOAD:
    case CAUSE_MISALIGNED_STORE: return SIGBUS;
    default: return cause_is_miss(event->cause) ? SIGSEGV : SIGILL;
    }
}
