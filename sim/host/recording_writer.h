// Turns one process's entries into blocks of a recording.
#pragma once

#include "sim/host/output.h"
#include "sim/host/recording.h"

typedef struct RecordingWriter {
    Output output;
    const uint64_t *packets; // the machine's count
    uint32_t process;
    uint64_t position; // in the entries, those of its ancestors included
    size_t held;       // bytes that are not yet in the file
    struct {
        BlockHeader header;
        uint8_t bytes[MAX_BLOCK_BYTES];
    } block;
} RecordingWriter;

// An entry is its head, and then pieces that add up to `size`.
void writer_begin_entry(RecordingWriter *writer, long call, uint32_t detail, int64_t result, uint64_t size);
void writer_add(RecordingWriter *writer, const void *bytes, size_t size);
void writer_add_file(RecordingWriter *writer, int descriptor, uint64_t size);

void writer_flush(RecordingWriter *writer);
void writer_add_block(RecordingWriter *writer, BlockKind kind, const void *bytes, size_t size); // after a flush

// Ends the recording here, since it could not be right from now on.
void writer_fail(RecordingWriter *writer, int error);
