// A guest's child is a copy of the whole simulator.
#pragma once

#include "sim/host/state.h"

int64_t process_fork(Host *host);
uint64_t process_set_limit(int resource, uint64_t soft); // gives the old one
void process_stop(Host *host, int signal);
