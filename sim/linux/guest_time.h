// The guest's times and clocks, and the deadline of a call.
#pragma once

#include "sim/linux/call.h"

// A timespec has 64-bit fields in the calls from 403 on. Times are in nanoseconds.
static inline unsigned call_time_bytes(const Call *call) { return call->number >= 403 ? 16 : 8; }
int guest_read_time_fields(Call *call, uint32_t address, int64_t *seconds, int64_t *nanoseconds);
int guest_read_time(Call *call, uint32_t address, int64_t *time);
int guest_write_time(Call *call, uint32_t address, int64_t time);
int64_t time_sum(int64_t a, int64_t b); // stops short of NEVER
int clock_for_id(int id);               // a Clock, or -EINVAL

// On the first attempt, sets the wait's deadline from a timespec, if there is one: a duration, or a time on a Clock.
enum { DURATION = -1 };
int call_set_deadline(Call *call, uint32_t address, int clock);
void call_wait_at_most(Call *call, int64_t nanoseconds);
int64_t call_time_left(Call *call); // 0 once the deadline has passed

// Has the turn end then, or a little later.
void schedule_after(Machine *machine, ClockEvent event, int64_t nanoseconds);
