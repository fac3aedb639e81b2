// What the commands share, whether they come from the prompt, a script or a remote debugger's `monitor`.
#pragma once

#include "debugger/control/stepping.h"
#include "debugger/values/expression.h"
#include "debugger/values/format.h"

typedef struct Display {
    struct Display *next;
    unsigned number;
    char text[]; // the arguments of a print
} Display;

typedef struct Session {
    Cpu previous; // the selected thread at the stop before this one, for marking what has changed
    Machine *machine;
    Control *control;
    FILE *out, *errors;
    bool colour;
    bool moves;    // commands may run the machine
    bool quitting; // or, in a forked child, leaving
    bool failed;   // some command has
    bool repeating;
    Direction direction; // of the command that is running
    char *repeat;        // what Enter runs, or NULL
    unsigned thread;     // the selected one's number
    unsigned fresh_starts;
    Display *displays;
    unsigned last_display;

    // Where x and list go on.
    uint32_t next_address;
    char examine_format, examine_unit;
    uint32_t listed_address;
    unsigned next_line;
} Session;

Session *session_create(Machine *machine, FILE *out, FILE *errors);
void session_destroy(Session *session);

Thread *session_thread(const Session *session);
Scope session_scope(const Session *session);
Style session_style(const Session *session);

// Prints a line on the stream for errors and gives false.
__attribute__((format(printf, 2, 3))) bool complain(Session *session, const char *format, ...);

// Says where the selected thread stands: the packet's number, the source line and the packet.
void show_position(Session *session);
