// What an engine asks of a tool that follows a run at full speed. Without one, no engine does any of this.
#pragma once

#include "exec/hooks/pace.h"
#include "exec/hooks/watch.h"

enum { FALLS_THROUGH = MAX_WAYS }; // in the place of a branch's number

typedef struct Hook {
    // For each packet of a block that is being planned, in order. Within one `space`, an address always means the same
    // block. What these two give must last until `forget`; it is NULL only if the host is out of memory.
    const Watch *(*watch)(void *context, const void *space, const Cpu *cpu, const Packet *packet, unsigned index);
    // For each exit of that block. `target` is certain or likely, or else misaligned.
    const Way *(*way)(void *context, unsigned branch, uint32_t target);

    // Around each run of fast code. It has stopped so many packets into a block.
    void (*start)(void *context, const void *space, Cpu *cpu);
    void (*stop)(void *context, Cpu *cpu, unsigned packets);

    // For each packet that the reference engine commits.
    void (*step)(void *context, Cpu *cpu, PacketRecord *record);

    // The engine drops all its blocks when one is stale, or when the tool has too much for them.
    bool (*is_full)(void *context);
    void (*forget)(void *context);
    void *context;
} Hook;
