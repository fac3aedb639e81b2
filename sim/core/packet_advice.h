// Why a program may hold a packet that its core refuses, and what to change. Mostly a toolchain is to blame.
#pragma once

#include "decode/packet.h"

#include <stddef.h>

// Writes whole sentences, or "". `built_for` is the core that the code's file names, or 0 if it lies in none.
void advise_on_packet(const Packet *packet, Arch built_for, char *advice, size_t size);
