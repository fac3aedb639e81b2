// The format of a recording, which docs/replay.md describes.
#pragma once

#include "sim/host/calls.h"

#include <stddef.h>

#define RECORDING_MAGIC \
    "hexsim\x1a"        \
    "R"
enum { RECORDING_VERSION = 1 };

typedef struct RecordingHeader {
    char magic[8];
    uint32_t version;
    uint32_t host_machine; // as ELF numbers it: the calls and their structures are that machine's
} RecordingHeader;

// Blocks follow. All of a run's processes add to the file, a whole block at a time.
typedef enum BlockKind {
    BLOCK_ENTRIES, // more of the process's entries, one of which may span blocks
    BLOCK_BIRTH,   // a Birth: the first block of a child
    BLOCK_OUTPUT,  // what a child has written to standard output
    BLOCK_ERRORS,  // or to standard error
    BLOCK_ENDING,  // an Ending, which is void if more entries come
} BlockKind;

enum { MAX_BLOCK_BYTES = 1 << 18 };

typedef struct BlockHeader {
    uint32_t kind;
    uint32_t process;        // 0 is the first, and the others are numbered as they are forked
    uint32_t size, checksum; // of what follows
    uint32_t own_checksum;   // of the above, so that a damaged size is not taken for a file that is cut short
} BlockHeader;

// A child's entries go on from the first `position` bytes of its parent's.
typedef struct Birth {
    uint64_t parent, position;
} Birth;

typedef enum EndingKind {
    ENDING_UNKNOWN, // the recording is cut short
    ENDING_PACKET_LIMIT,
    ENDING_TIME_LIMIT,
    ENDING_HOST_PROGRAM, // the process executed one
    ENDING_OWN,          // the replay will come to it by itself
} EndingKind;

typedef struct Ending {
    uint32_t kind;
    int32_t status;        // as a shell would show it
    uint64_t packets;      // that had run
    uint64_t debug_packet; // before which to open the debugger
} Ending;

// An entry is a call to the host, followed by what it wrote through each argument, or else one of these.
enum {
    ENTRY_SETTINGS = -1,   // the first: strings that each end with a NUL
    ENTRY_IMAGE = -2,      // the size of a program, its bytes and those of its debug file; or -errno and a message
    ENTRY_SAME_IMAGE = -3, // the position of an earlier ENTRY_IMAGE
    // These follow a call, and have the number of an object of shared memory as their detail.
    ENTRY_MAP = -4,    // whether the object that the call maps is a new one
    ENTRY_RESIZE = -5, // its size
    ENTRY_PATCH = -6,  // an offset, and the bytes that are there now
    ENTRY_ECHO = -7,   // after a write: the number of the standard stream that it went to
};

typedef struct RecordedEntry {
    int32_t call;
    // A digest of the arguments. HOST_TAKE_SIGNAL mostly has no entry when it finds nothing, so there it is the number
    // of such calls since the last entry.
    uint32_t detail;
    uint64_t packet;
    int64_t result;
    uint64_t size; // of what follows
} RecordedEntry;

enum { MAX_SHARED_OBJECTS = 128 };

RecordingHeader recording_header(void);
BlockHeader block_header(BlockKind kind, uint32_t process, const void *bytes, size_t size);
uint32_t block_own_checksum(const BlockHeader *header);

uint32_t arguments_digest(const HostArg *args);

// How much of an argument an entry holds. What a failed call leaves alone may be anything of the simulator's.
size_t recorded_bytes(const HostArg *arg, int64_t result);
