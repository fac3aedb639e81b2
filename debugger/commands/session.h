// What the commands share, whether they come from the prompt, a script or a remote debugger's `monitor`.
#pragma once

#include "debugger/commands/source.h"
#include "debugger/control/front_end.h"
#include "debugger/control/stepping.h"
#include "debugger/values/expression.h"
#include "debugger/values/format.h"

typedef struct Display {
    struct Display *next;
    unsigned number;
    char text[]; // the arguments of a print
} Display;

typedef struct Session {
    Machine *machine;
    Control *control;
    FILE *out, *errors;
    const DebugOptions *options;
    bool colour;
    bool moves;    // commands may run the machine
    bool confined; // they may neither read nor write files
    bool quitting; // or, in the process that is not followed, leaving
    bool failed;   // some command has
    bool repeating;
    Direction direction; // of the command that is running
    char *repeat;        // what Enter runs, or NULL
    unsigned fresh_starts;
    pid_t process; // in which the last stop was
    Display *displays;
    unsigned last_display;
    SourceMap source_map;

    // The selected frame, for as long as that thread stands at that moment.
    unsigned frame_level, frame_thread;
    Moment frame_moment;

    // Where x and list go on.
    uint32_t next_address;
    char examine_format, examine_unit;
    SourceLine listed;
    unsigned next_line;
} Session;

// It has default options, and neither moves nor is confined, until the caller says otherwise.
Session *session_create(Machine *machine, FILE *out, FILE *errors);
void session_destroy(Session *session);

static inline Thread *session_thread(const Session *session) { return control_thread(session->control); }
StackFrame session_frame(const Session *session);
void session_select_frame(Session *session, unsigned level);
Scope session_scope(const Session *session); // of the selected frame
Style session_style(const Session *session);

static inline const char *skip_blanks(const char *text) { return text + strspn(text, " \t"); }

// Prints a line, escaped, on the stream for errors and gives false.
__attribute__((format(printf, 2, 3))) bool complain(Session *session, const char *format, ...);

// Says where the selected thread stands: the packet's number, the source line and the packet.
void show_position(Session *session);

void show_frame_source(Session *session, const StackFrame *frame);
