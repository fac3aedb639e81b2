// Shows a caller each packet as it commits. Observed packets run on the reference engine, whatever the engine's kind.
#pragma once

#include "exec/cpu/cpu.h"
#include "decode/packet.h"

// A load or store, or one element of a gather or scatter.
typedef struct DataAccess {
    uint32_t address;
    uint8_t size;
    uint8_t insn; // index into Packet.insns
    bool stores;
    const uint8_t *data;    // what was loaded or given to a device, or what memory holds after the packet
    const uint8_t *before;  // of a store: what memory held
    const uint8_t *enabled; // of a store: 0 for each byte that its mask left alone
} DataAccess;

enum { RECORD_MAX_ACCESSES = MAX_VECTOR_BYTES + PACKET_MAX_INSNS, RECORD_DATA_BYTES = 16 * MAX_VECTOR_BYTES };

// What a packet did. A register's old value is in `before`, and its new one in the observer's `cpu`.
typedef struct PacketRecord {
    Cpu before; // its vectors are kept only for a packet with ROW_HVX
    Packet packet;
    uint16_t cancelled; // bit n: Packet.insns[n] had a false guard, or was a branch after one that was taken
    int taken;          // index of the branch that was taken, or -1
    const struct PacketTiming *timing; // from a timing model, or NULL
    uint16_t reaches;                  // bit n: it had an access at reached[n], even if that moved no byte of memory
    uint32_t reached[PACKET_MAX_INSNS];
    unsigned written_count, access_count, data_bytes;
    uint8_t written[REG_VECTOR_END]; // REG_ numbers, each once, without PC; a write need not change the value
    DataAccess accesses[RECORD_MAX_ACCESSES];
    uint8_t data[RECORD_DATA_BYTES];
} PacketRecord;

typedef struct Observer {
    // A packet that faults is not shown. One that traps is shown before the trap is served. Returning false makes
    // engine_run return after this packet.
    bool (*committed)(void *context, const Cpu *cpu, const PacketRecord *record);
    void *context;
    const struct Observer *next; // another that sees the same packets, or NULL
} Observer;
