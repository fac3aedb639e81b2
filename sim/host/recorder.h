// Writes every answer of the host to a file, from which sim/host/replayer.h gives them again.
#pragma once

#include "sim/host/output.h"
#include "sim/host/recording.h"
#include "loader/image.h"

typedef struct Recorder Recorder;

// The settings are strings that each end with a NUL. An earlier file stays until recorder_publish.
Recorder *recorder_create(const char *path, const char *settings, size_t size, Urgency *is_urgent, Failure *failure);
void recorder_destroy(Recorder *recorder); // without a trace, unless it was published

// From now on the file grows under its own name, so that it is of use however the process ends.
bool recorder_publish(Recorder *recorder, Failure *failure);

// For each process. False if anything has not been written.
bool recorder_finish(Recorder *recorder, Ending ending, Failure *failure);

// For the host layer.
void recorder_count_with(Recorder *recorder, const uint64_t *packets);
void recorder_before_call(Host *host, long call, const HostArg *args);
void recorder_after_call(Host *host, long call, const HostArg *args, int64_t result);
void recorder_add_image(Recorder *recorder, Image *image, const Failure *failure); // which has set errno if it is NULL
