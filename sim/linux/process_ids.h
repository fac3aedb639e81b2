// Between the guest's ids for processes and the host's. They differ for threads, and in a deterministic run.
#pragma once

#include "sim/linux/process.h"

int32_t process_id_to_host(const Machine *machine, int32_t id);
int32_t process_id_from_host(const Machine *machine, int32_t host_id);
int32_t process_group_to_host(const Machine *machine, int32_t id);
int32_t process_group_from_host(const Machine *machine, int32_t host_id);
void process_path_to_host(const Machine *machine, char path[PATH_MAX]); // if it starts with /proc/ID

void identity_start(Machine *machine);
int32_t identity_after_fork(Machine *machine, int32_t host_result,
                            int32_t id); // which is 0 for a new one // gives the child's number, in both processes
