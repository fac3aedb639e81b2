#include "sim/host/recording_reader.h"

#include "base/array.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

typedef struct Reader {
    Recording *recording;
    const char *path;
    FILE *in;
    uint64_t offset; // of the block
    uint32_t chosen;
    Failure *failure;
} Reader;

static bool damaged(const Reader *reader, const char *why) {
    return fail(reader->failure, FAILURE_SIMULATOR, "%s: damaged: the block at byte %" PRIu64 " %s", reader->path,
                reader->offset, why);
}

static bool refuse(const Reader *reader, const char *why) {
    fail(reader->failure, FAILURE_SIMULATOR, "%s: %s", reader->path, why);
    return false;
}

static bool append(const Reader *reader, Bytes *bytes, const void *data, size_t size) {
    if (!ARRAY_RESERVE(bytes->data, bytes->size + size, &bytes->room)) return refuse(reader, "out of memory");
    if (size) memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
    return true;
}

static RecordedProcess *process_numbered(const Recording *recording, uint64_t number) {
    if (!recording->processes || !number) return recording->processes;
    for (size_t i = recording->process_count; i-- > 0;)
        if (recording->processes[i].number == number) return &recording->processes[i];
    return NULL;
}

static uint64_t position_of(const RecordedProcess *process) { return process->inherited + process->entries.size; }

static bool add_process(const Reader *reader, RecordedProcess process) {
    Recording *recording = reader->recording;
    if (!ARRAY_RESERVE(recording->processes, recording->process_count + 1, &recording->process_room))
        return refuse(reader, "out of memory");
    recording->processes[recording->process_count++] = process;
    return true;
}

static bool take_birth(const Reader *reader, const BlockHeader *header, const void *bytes) {
    const Recording *recording = reader->recording;
    Birth birth;
    if (header->size != sizeof birth) return damaged(reader, "has the wrong size");
    memcpy(&birth, bytes, sizeof birth);
    const RecordedProcess *parent = process_numbered(recording, birth.parent);
    if (!parent || process_numbered(recording, header->process) || birth.position < parent->inherited ||
        birth.position > position_of(parent))
        return damaged(reader, "tells of a fork that cannot have happened");
    return add_process(reader,
                       (RecordedProcess){header->process, parent - recording->processes, birth.position,
                                         .is_descendant = parent->is_descendant || parent->number == reader->chosen});
}

static bool take_output(const Reader *reader, const BlockHeader *header, const void *bytes) {
    Recording *recording = reader->recording;
    if (!ARRAY_RESERVE(recording->outputs, recording->output_count + 1, &recording->output_room))
        return refuse(reader, "out of memory");
    recording->outputs[recording->output_count++] = (ChildOutput){
        position_of(process_numbered(recording, reader->chosen)),
        header->kind == BLOCK_OUTPUT ? STDOUT_FILENO : STDERR_FILENO, recording->printed.size, header->size};
    return append(reader, &recording->printed, bytes, header->size);
}

static bool take_block(const Reader *reader, const BlockHeader *header, const void *bytes) {
    if (header->kind == BLOCK_BIRTH) return take_birth(reader, header, bytes);
    RecordedProcess *process = process_numbered(reader->recording, header->process);
    if (!process) return damaged(reader, "is of a process that was never forked");
    switch (header->kind) {
    case BLOCK_ENTRIES: process->ending = (Ending){0}; return append(reader, &process->entries, bytes, header->size);
    case BLOCK_OUTPUT:
    case BLOCK_ERRORS: return !process->is_descendant || take_output(reader, header, bytes);
    case BLOCK_ENDING:
        if (header->size != sizeof process->ending) return damaged(reader, "has the wrong size");
        memcpy(&process->ending, bytes, sizeof process->ending);
        return process->ending.kind <= ENDING_OWN || damaged(reader, "tells of an unknown ending");
    default: return damaged(reader, "is of an unknown kind");
    }
}

static bool read_header(Reader *reader) {
    RecordingHeader header = {0}, own = recording_header();
    size_t size = fread(&header, 1, sizeof header, reader->in);
    if (ferror(reader->in)) return refuse(reader, strerror(errno));
    if (!size) return refuse(reader, "the file is empty");
    if (memcmp(header.magic, own.magic, sizeof own.magic) != 0) return refuse(reader, "not a recording of hexsim's");
    if (size < sizeof header) return refuse(reader, "truncated: it ends within its header");
    if (header.version != own.version)
        return fail(reader->failure, FAILURE_SIMULATOR,
                    "%s: its format is version %u, and this hexsim reads version %u", reader->path, header.version,
                    own.version);
    reader->offset = sizeof header;
    return header.host_machine == own.host_machine ||
           refuse(reader, "it was recorded on a host of another architecture");
}

// A last block that is incomplete is what a full disk or a kill leaves, and all before it is good.
static bool read_blocks(Reader *reader) {
    uint8_t *bytes = malloc(MAX_BLOCK_BYTES);
    bool good = bytes ? add_process(reader, (RecordedProcess){0}) : refuse(reader, "out of memory");
    for (BlockHeader header; good && fread(&header, sizeof header, 1, reader->in) == 1;) {
        if (header.own_checksum != block_own_checksum(&header) || header.size > MAX_BLOCK_BYTES)
            good = damaged(reader, "has a wrong header");
        else if (fread(bytes, 1, header.size, reader->in) < header.size)
            break;
        else if (header.checksum != block_header(0, 0, bytes, header.size).checksum)
            good = damaged(reader, "does not match its checksum");
        else
            good = take_block(reader, &header, bytes);
        reader->offset += sizeof header + header.size;
    }
    free(bytes);
    return good && (!ferror(reader->in) || refuse(reader, strerror(errno)));
}

// Puts the ancestors' entries before the process's own, in its buffer.
static bool join_entries(const Reader *reader, RecordedProcess *process) {
    Recording *recording = reader->recording;
    Bytes *all = &recording->entries;
    *all = process->entries;
    process->entries = (Bytes){0};
    if (!process->inherited) return true;
    if (!ARRAY_RESERVE(all->data, process->inherited + all->size, &all->room)) return refuse(reader, "out of memory");
    memmove(all->data + process->inherited, all->data, all->size);
    all->size += process->inherited;
    for (const RecordedProcess *child = process; child->inherited; child = &recording->processes[child->parent]) {
        const RecordedProcess *parent = &recording->processes[child->parent];
        if (child->inherited > parent->inherited)
            memcpy(all->data + parent->inherited, parent->entries.data, child->inherited - parent->inherited);
    }
    return true;
}

bool recording_entry_at(const Recording *recording, uint64_t position, RecordedEntry *entry) {
    const Bytes *entries = &recording->entries;
    if (position > entries->size || entries->size - position < sizeof *entry) return false;
    memcpy(entry, entries->data + position, sizeof *entry);
    return entry->size <= entries->size - position - sizeof *entry;
}

static bool choose_process(const Reader *reader) {
    Recording *recording = reader->recording;
    RecordedProcess *process = process_numbered(recording, reader->chosen);
    if (!process)
        return fail(reader->failure, FAILURE_SIMULATOR, "%s: it holds no child %u; the program forked %zu",
                    reader->path, reader->chosen, recording->process_count - 1);
    if (!join_entries(reader, process)) return false;
    for (size_t i = 0; i < recording->process_count; i++) {
        free(recording->processes[i].entries.data);
        recording->processes[i].entries = (Bytes){0};
    }
    uint64_t position = 0, packet = 0, count = 0;
    for (RecordedEntry entry; recording_entry_at(recording, position, &entry); position += sizeof entry + entry.size) {
        if (!count++ != (entry.call == ENTRY_SETTINGS)) return refuse(reader, "damaged: its entries are out of order");
        packet = entry.packet;
    }
    if (count < 2) return refuse(reader, "truncated: it does not hold the whole program");
    if (process->ending.kind && position != recording->entries.size)
        return refuse(reader, "damaged: its last entry is incomplete");
    recording->entries.size = position;
    recording->ending = process->ending.kind ? process->ending : (Ending){.packets = packet, .debug_packet = packet};
    return true;
}

bool recording_read(Recording *recording, const char *path, uint32_t process, Failure *failure) {
    *recording = (Recording){0};
    Reader reader = {recording, path, fopen(path, "re"), .chosen = process, .failure = failure};
    if (!reader.in) return refuse(&reader, strerror(errno));
    bool good = read_header(&reader) && read_blocks(&reader) && choose_process(&reader);
    fclose(reader.in);
    return good;
}

void recording_release(Recording *recording) {
    for (size_t i = 0; i < recording->process_count; i++) free(recording->processes[i].entries.data);
    free(recording->processes);
    free(recording->entries.data);
    free(recording->outputs);
    free(recording->printed.data);
}
