// The files among which a fuzzed guest runs: a sandbox, and things beside it that must stay unseen and unchanged.
#pragma once

#define SCENE_SANDBOX "scene/box"
#define SCENE_SYSROOT "scene/sysroot"
#define SCENE_PROGRAM "scene/program"

#include <stdbool.h>
#include <stddef.h>

// Once, while the process has one thread. It first makes sure that a guest which escapes can do no harm.
void scene_create(const void *program, size_t size);

// Around each run. In between, the process is never root.
void scene_enter(void);
void scene_leave(void);

// Whether these bytes hold something that could only be learnt outside the sandbox.
bool scene_is_betrayed_by(const void *bytes, size_t size);
