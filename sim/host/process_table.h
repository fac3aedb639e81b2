// The guest's processes: how many there are, and in a sandbox, that they signal only each other and end together.
#pragma once

#include "sim/host/state.h"

int64_t process_table_fork(Host *host);
bool process_table_has(const Host *host, int process);
bool process_table_has_group(const Host *host, int group);
int process_table_signal(const Host *host, int target, int signal, const void *info); // as kill, or with a siginfo_t
void process_table_release(ProcessTable *table);
