// What the bodies of semihosting calls work with. Each gives its result, -errno, or one of the REQUEST_ values.
#pragma once

#include "sim/standalone/board.h"

#include <errno.h>
#include <limits.h>

enum {
    REQUEST_BLOCKED = HOST_NOT_READY,    // it is tried again between turns
    REQUEST_MISSED = HOST_NOT_READY - 1, // the guest takes the TLB miss in Cpu.event, and then repeats the trap
};

typedef struct Request {
    Machine *machine;
    Host *host;
    Thread *thread;
    uint32_t arg[4];
    bool has_words; // those that r1 points to have been read
    Progress *progress;
} Request;

#define OR_FAIL(expression)              \
    do {                                 \
        int64_t result_ = (expression);  \
        if (result_ < 0) return result_; \
    } while (0)

// Serves the thread's trap0(#0), or goes on with it if it is blocked.
void semihost(Machine *machine, Thread *thread);
void describe_call(const Thread *thread, FILE *out);

// Finds the host's view of up to `size` bytes at a virtual address, and gives how many lie together there.
int64_t request_span(Request *request, uint32_t address, uint32_t size, Access access, void **span);

int64_t request_read(Request *request, uint32_t address, void *to, uint32_t size);
int64_t request_write(Request *request, uint32_t address, const void *from, uint32_t size);

// Copies a string that ends after `length` bytes or at a NUL, whichever is first.
int64_t request_text(Request *request, uint32_t address, uint32_t length, char *text, size_t size);

#define CALL(number, name, words, result) int64_t semihost_##name(Request *request);
#define IDLE(number, name)
#include "sim/standalone/calls.def"
#undef CALL
#undef IDLE

bool semihost_list_uses(Machine *machine, Thread *thread, uint32_t trap, CallUseVisitor *visit, void *context);
