// Moving bytes between a file and pieces of the guest's memory.
#pragma once

#include "sim/linux/call.h"

typedef struct Transfer Transfer;

struct Transfer {
    bool writing;
    // Gives the count, -errno or CALL_BLOCKED. It keeps in Wait.progress what it has moved before it blocks.
    int64_t (*move)(Call *call, const Transfer *transfer, char *buffer, int64_t size);
    void *details; // for `move`
};

int64_t transfer_buffer(Call *call, const Transfer *transfer, uint32_t address, uint32_t size);
int64_t transfer_vector(Call *call, const Transfer *transfer, uint32_t address, uint32_t count); // of struct iovec

// What a call on the descriptor in its first argument gives after the host's last result and Wait.progress bytes.
int64_t transfer_conclude(Call *call, int64_t result, bool writing, bool raises_signal);
