#include "debugger/gdb/signals.h"

#include <signal.h>

enum { FIRST_REAL_TIME = 32, LAST_SIGNAL = 64 };
enum { PROTOCOL_SIG33 = 45, PROTOCOL_SIG32 = 77, PROTOCOL_SIG64 = 78, PROTOCOL_UNKNOWN = 143 };

int signal_to_protocol(int signal) {
    static const unsigned char different[FIRST_REAL_TIME] = {
        [SIGBUS] = 10,  [SIGSYS] = 12, [SIGURG] = 16,  [SIGSTOP] = 17, [SIGTSTP] = 18, [SIGCONT] = 19,
        [SIGCHLD] = 20, [SIGIO] = 23,  [SIGUSR1] = 30, [SIGUSR2] = 31, [SIGPWR] = 32,  [SIGSTKFLT] = PROTOCOL_UNKNOWN};
    if (signal < FIRST_REAL_TIME) return different[signal] ?: signal;
    if (signal == FIRST_REAL_TIME) return PROTOCOL_SIG32;
    return signal == LAST_SIGNAL ? PROTOCOL_SIG64 : PROTOCOL_SIG33 + signal - (FIRST_REAL_TIME + 1);
}

int signal_from_protocol(unsigned number) {
    int signal = LAST_SIGNAL;
    while (signal && (unsigned)signal_to_protocol(signal) != number) signal--;
    return signal;
}
