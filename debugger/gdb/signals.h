// The protocol numbers signals as GDB does, which is not as Linux does.
#pragma once

int signal_to_protocol(int signal);
int signal_from_protocol(unsigned number); // 0 if Linux has no such signal
