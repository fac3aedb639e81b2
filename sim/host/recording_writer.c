#include "sim/host/recording_writer.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

// The stream has no buffer, so this is one write, which another process's cannot split.
static void write_held(RecordingWriter *writer, BlockKind kind) {
    if (!writer->held) return;
    writer->block.header = block_header(kind, writer->process, writer->block.bytes, writer->held);
    fwrite(&writer->block, 1, sizeof(BlockHeader) + writer->held, writer->output.stream);
    writer->held = 0;
}

static void hold(RecordingWriter *writer, BlockKind kind, const uint8_t *bytes, size_t size) {
    for (size_t count; size; bytes += count, size -= count) {
        count = MIN(size, MAX_BLOCK_BYTES - writer->held);
        memcpy(writer->block.bytes + writer->held, bytes, count);
        if ((writer->held += count) == MAX_BLOCK_BYTES) write_held(writer, kind);
    }
}

void writer_add(RecordingWriter *writer, const void *bytes, size_t size) {
    hold(writer, BLOCK_ENTRIES, bytes, size);
    writer->position += size;
}

void writer_begin_entry(RecordingWriter *writer, long call, uint32_t detail, int64_t result, uint64_t size) {
    writer_add(writer, &(RecordedEntry){(int32_t)call, detail, *writer->packets, result, size}, sizeof(RecordedEntry));
}

void writer_add_file(RecordingWriter *writer, int descriptor, uint64_t size) {
    for (uint64_t done = 0; done < size;) {
        ssize_t count = pread(descriptor, writer->block.bytes + writer->held,
                              MIN(size - done, MAX_BLOCK_BYTES - writer->held), (off_t)done);
        if (count <= 0) {
            writer_fail(writer, count ? errno : EIO);
            return;
        }
        done += count;
        writer->position += count;
        if ((writer->held += count) == MAX_BLOCK_BYTES) writer_flush(writer);
    }
}

void writer_flush(RecordingWriter *writer) { write_held(writer, BLOCK_ENTRIES); }

void writer_add_block(RecordingWriter *writer, BlockKind kind, const void *bytes, size_t size) {
    writer_flush(writer);
    hold(writer, kind, bytes, size);
    write_held(writer, kind);
}

void writer_fail(RecordingWriter *writer, int error) {
    writer_flush(writer);
    writer->output.error = writer->output.error ?: error;
}
