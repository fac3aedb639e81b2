// The requests that read and write a stopped machine: its threads, registers and memory.
#pragma once

#include "debugger/gdb/request.h"

Handler select_thread, thread_is_alive, list_threads, current_thread;
Handler read_register, read_registers, write_register, write_registers;
Handler read_memory, write_memory, describe_region, program_offsets;
