// The rules that instructions must keep to share a packet.
#pragma once

#include "decode/packet.h"

// Checks a fully decoded packet, and fills in Insn.slot and Packet.store_first. With an error it sets Packet.guilty.
PacketError packet_check(Packet *packet, Arch arch);
