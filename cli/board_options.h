// The options for a standalone machine's files and devices. Each says what is wrong and exits if its value is bad.
#pragma once

#include "cli/option_table.h"
#include "sim/standalone/options.h"

// For rows of options. The field is a StandaloneOptions.
#define LOADED_ELF(field) STORE(add_elf_file, field)
#define LOADED_BYTES(field) STORE(add_raw_file, field)
#define SUBSYSTEM_BASE(field) STORE(set_subsystem_base, field)
#define TIMER_LINES(field) STORE(set_timer_lines, field)
Setter add_elf_file, add_raw_file, set_subsystem_base, set_timer_lines;

// Gives the machine just the devices that hexagon-sim's file of plug-ins names. `notes` hears of the others, or is
// NULL.
void read_cosim_file(const char *path, DeviceOptions *devices, FILE *notes);
