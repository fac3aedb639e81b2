// Runs packets. One engine serves all the threads that share a memory.
#pragma once

#include "exec/jit/options.h"
#include "exec/cpu/cpu.h"
#include "exec/memory/fetch.h"

// Whether this build has the compiler, for a host of that level.
bool engine_can_compile(HostLevel level);

typedef struct Engine Engine;

// NULL on failure, with a string in *error that names the cause and must be used at once.
Engine *engine_create(Memory *memory, const EngineOptions *options, const char **error);
void engine_destroy(Engine *engine);

// Runs exactly `packets` packets unless an event comes first; cpu->event then has the details. The host's
// floating-point state is as it was when this returns. A million packets take a few milliseconds at most, so a caller
// that has a clock or a signal to watch asks for that many at a time.
CpuStop engine_run(Engine *engine, Cpu *cpu, uint64_t packets);

// Runs at most that many packets, and stops before the first that needs the slow path.
void engine_run_fast(Engine *engine, Cpu *cpu, uint64_t packets);

// From now on, until it is called with NULL.
struct Observer;
void engine_observe(Engine *engine, const struct Observer *observer);

// Makes the engine count into `profile`, or stop with NULL. A profile is up to date once no engine counts into it.
// `thread` is a small number for the one that runs next, since each has calls of its own.
struct Profile;
void engine_count(Engine *engine, struct Profile *profile, unsigned thread);

// From now on, until it is called with NULL.
struct Hook;
void engine_hook(Engine *engine, const struct Hook *hook);

EngineStatistics engine_statistics(const Engine *engine);
