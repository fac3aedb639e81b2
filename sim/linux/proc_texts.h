// What the files of /proc/self say, in the formats of proc(5).
#pragma once

#include "sim/linux/process.h"

typedef void ProcText(Machine *machine, Thread *thread, FILE *out);

ProcText proc_auxv, proc_cmdline, proc_comm, proc_environ, proc_limits, proc_maps, proc_personality, proc_smaps,
    proc_stat, proc_statm, proc_status;
