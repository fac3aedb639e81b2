// Pending signals, masks and actions.
#pragma once

#include "sim/linux/process.h"

#include <signal.h>

#define STOPPING_SIGNALS (signal_bit(SIGSTOP) | signal_bit(SIGTSTP) | signal_bit(SIGTTIN) | signal_bit(SIGTTOU))

// Queues a signal. False if the queue is full.
bool signal_send(Machine *machine, const PendingSignal *signal);

// The action of the first pending signal that would run a handler on this thread, or NULL.
const SignalAction *signal_interrupting(const Machine *machine, Thread *thread);

// Removes the first of these signals that is pending for the thread. False if there is none.
bool signal_take(Machine *machine, Thread *thread, SignalSet wanted, SignalInfo *info);

SignalSet signals_pending(const Machine *machine, Thread *thread);
void signals_discard(Process *process, SignalSet signals, int32_t thread); // for that thread, or with 0 for all
bool signal_is_ignored(const SignalAction *actions, int signal);
void reset_signal_actions(SignalAction *actions, SignalSet ignored);
void set_blocked_signals(Task *task, SignalSet signals);
