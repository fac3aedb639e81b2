// What the handlers of a remote debugger's requests share. Its thread ids are our numbers plus one.
#pragma once

#include "debugger/gdb/connection.h"
#include "debugger/gdb/target.h"
#include "debugger/control/control.h"

enum { STILL_SERVING = -2, MAX_TRANSFER = MAX_PACKET_BYTES / 2, MAX_AUXILIARY_ENTRIES = 64 };

// Runs a line of the user's, which must not move the machine.
typedef struct Monitor {
    void (*run)(void *context, const char *line, FILE *out);
    void *context;
} Monitor;

typedef struct Stub {
    Connection connection;
    Control *control;
    Machine *machine;
    Monitor monitor;
    Target target;
    uint32_t resumed_thread; // the id that Hc chose, or 0
    uint32_t stopped_thread; // the id in stop_reply
    char stop_reply[128];
    DebugStopReason stop_reason;
    unsigned listed_images; // that the debugger has been told of
    unsigned auxiliary_count;
    uint32_t auxiliary[MAX_AUXILIARY_ENTRIES][2];
    FILE *reply;
    bool silent; // there is to be no reply
    int status;
} Stub;

// A handler gets what follows its prefix, and gives false if that is malformed or cannot be done.
typedef bool Handler(Stub *stub, const char *text);

// A hexadecimal number, and the character that must follow it.
bool take_number(const char **text, char separator, uint32_t *number);

// The text must be exactly these bytes.
bool read_hex(const char *text, uint8_t *bytes, size_t size);

// Ids 0 and -1 stand for any thread, and give 0.
bool take_thread(Stub *stub, const char *text, uint32_t *id);

static inline bool say(Stub *stub, const char *text) { return fputs(text, stub->reply) >= 0; }
void print_hex(FILE *out, const void *bytes, size_t size);

// A stream to the debugger's user.
FILE *open_console(Stub *stub);
