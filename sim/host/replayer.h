// Stands in for the host, with the answers of a recording. No call of the guest's is ever made: all that leaves the
// simulator is what the program printed, and the copies that the user asks for.
#pragma once

#include "sim/host/recording_reader.h"
#include "loader/open.h"

typedef struct Replayer Replayer;

// Process 0 is the first.
Replayer *replayer_open(const char *path, uint32_t process, Failure *failure);
void replayer_close(Replayer *replayer);

// Has each program and library saved there when the run comes to load it. The folder may be NULL.
void replayer_extract_to(Replayer *replayer, const char *folder);

const Recording *replayer_recording(const Replayer *replayer);
const char *replayer_settings(const Replayer *replayer, size_t *size);

typedef enum ReplayState {
    REPLAY_GOING,
    REPLAY_OVER,     // it has come to where the recording stops, and the program has not ended there
    REPLAY_DIVERGED, // the program has asked for something that it did not ask for then
} ReplayState;

// With a snapshot of the machine, this is all that going back needs.
typedef struct ReplayPlace {
    uint64_t position;
    uint32_t empty_polls;
    ReplayState state;
} ReplayPlace;

ReplayPlace replayer_place(const Replayer *replayer);
void replayer_return_to(Replayer *replayer, ReplayPlace place);

ReplayState replayer_state(const Replayer *replayer);
const char *replayer_stop_reason(const Replayer *replayer); // for a report's title, or NULL while it is going
uint64_t replayer_packets_left(const Replayer *replayer);   // that may be run
void replayer_print_rest(Replayer *replayer);               // what children printed after the process had ended

// For the host layer. A replayer that has no answer gives -EIO, and is no longer going.
void replayer_count_with(Replayer *replayer, Host *host, const uint64_t *packets);
int64_t replayer_answer(Replayer *replayer, long call, const HostArg *args);
Image *replayer_open_image(Replayer *replayer, const char *path, ImageUse use, Failure *failure);
