// The process's signals, which go to the guest unless a debugger is in charge.
#pragma once

#include "sim/core/state.h"

// Notes which were ignored or blocked, and leaves all blocked, since there is no guest to take them yet.
void signals_catch(CoreOptions *options, bool debugging);

// NULL when the machine is about to be destroyed.
void signals_pass_to(Machine *machine);

typedef enum Recipient {
    TO_GUEST,
    TO_DEBUGGER, // a request to end interrupts the machine instead
    TO_PROMPT,   // likewise, but Ctrl-C is not such a request
} Recipient;
void signals_redirect(Recipient to);

// The signal that has asked the process to end, or 0. After a while, it is forgotten if the guest has survived it.
int signals_request_to_end(void);

void die_of(int number);
