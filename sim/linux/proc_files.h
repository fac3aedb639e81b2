// The entries of /proc/self that would otherwise describe the simulator.
#pragma once

#include "sim/linux/call.h"

// Each serves its call, and gives true, if the call is about such an entry. The flags are the host's.
bool proc_file_open(Call *call, int flags, int64_t *result);
bool proc_file_write(Call *call, const char *bytes, int64_t size, int64_t *result);
bool proc_folder_list(Call *call, int64_t *result);

// For other calls: the host has a folder for the process, but none for the guest's other threads.
void proc_path_to_host(const Machine *machine, char path[PATH_MAX]);
