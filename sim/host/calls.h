// What can be asked of the host layer, and how the arguments are described.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

typedef struct Host Host;

typedef enum HostArgKind {
    HOST_ARG_NUMBER,
    HOST_ARG_DESCRIPTOR,
    HOST_ARG_PATH,   // stands for two arguments: a directory's descriptor and a path from there
    HOST_ARG_ENTRY,  // the same, where a symbolic link at the end is not followed
    HOST_ARG_IN,     // bytes that the call reads
    HOST_ARG_OUT,    // bytes that it may read and write
    HOST_ARG_FILLED, // bytes of which it writes as many as its result says
} HostArgKind;

typedef struct HostArg {
    HostArgKind kind;
    int64_t number; // or the descriptor, or the size of the data
    void *data;
} HostArg;

static inline HostArg arg_number(int64_t number) { return (HostArg){HOST_ARG_NUMBER, number, NULL}; }
static inline HostArg arg_descriptor(int descriptor) { return (HostArg){HOST_ARG_DESCRIPTOR, descriptor, NULL}; }
static inline HostArg arg_in(const void *data, int64_t size) { return (HostArg){HOST_ARG_IN, size, (void *)data}; }
static inline HostArg arg_text(const char *text) { return arg_in(text, (int64_t)strlen(text) + 1); }
static inline HostArg arg_out(void *data, int64_t size) { return (HostArg){HOST_ARG_OUT, size, data}; }
static inline HostArg arg_filled(void *data, int64_t size) { return (HostArg){HOST_ARG_FILLED, size, data}; }
static inline HostArg arg_path(int directory, const char *path, bool follow) {
    return (HostArg){follow ? HOST_ARG_PATH : HOST_ARG_ENTRY, directory, (void *)path};
}

// A call is one of these, or the SYS_ number of one that neither blocks nor makes or drops a descriptor.
enum {
    HOST_OPEN = 0x10000,   // (path, flags, mode, whether a name such as /dev/stdout shares its descriptor)
    HOST_CLOSE,            // (number)
    HOST_DUPLICATE,        // (descriptor, lowest new number, close on exec)
    HOST_REPLACE,          // (descriptor, new number, close on exec)
    HOST_CLOSE_ON_EXEC,    // (number, new setting or -1): gives the old one
    HOST_CLOSE_FOR_EXEC,   // (): also drops all views
    HOST_LIMIT,            // (RLIMIT_ number, value): sets one of the guest's
    HOST_TRUNCATE,         // (descriptor, size): as truncate; O_PATH will do, whose closing drops no record lock
    HOST_PIPE,             // (out int[2], flags)
    HOST_EVENT_FILE,       // (count, flags)
    HOST_MEMORY_FILE,      // (in name, flags)
    HOST_TEXT_FILE,        // (in bytes, close on exec): opens a file that holds them and cannot be changed
    HOST_LABEL,            // (descriptor, new label or -1): gives the old one, which starts as 0; copies inherit it
    HOST_SOCKET_PAIR,      // (out int[2], type)
    HOST_SEND,             // (descriptor, in, flags, in int[] of descriptors to pass): may give HOST_NOT_READY
    HOST_RECEIVE,          // (descriptor, filled, flags, out Received): likewise
    HOST_AWAITS_WRITER,    // (descriptor): whether it reads a FIFO that no writer has opened yet
    HOST_LOCK_DEADLOCKS,   // (descriptor, in struct flock, whether the wait has just begun), after a refusal
    HOST_READ_START,       // (path, filled): the first bytes of a file
    HOST_READ,             // (number, filled): may give HOST_NOT_READY
    HOST_WRITE,            // (number, in): likewise, and may be partial
    HOST_POLL,             // (out struct pollfd[]): does not wait
    HOST_SLEEP,            // (nanoseconds or a HOST_SLEEP_ value): gives 0 when the time is over, or 1 if woken
    HOST_TAKE_SIGNAL,      // (filled HostSignal)
    HOST_CLOCK,            // (clock): gives nanoseconds
    HOST_CHANGE_DIRECTORY, // (path)
    HOST_GET_DIRECTORY,    // (filled): counts the final NUL
    HOST_SHARE_MEMORY,     // (in pages from memory_share): makes them common to the processes that fork
    HOST_SHARE_FILE,       // (in pages from memory_share, descriptor, offset, writable)
    HOST_SHARE_MORE,       // (size): says that the mapping of a shared file has grown by so much
    HOST_ADD_VIEW,         // (address, size, descriptor, offset): keeps the file of a private mapping at hand
    HOST_MOVE_VIEW,        // (address, size, new address, new size that is no less)
    HOST_DROP_VIEW,        // (address, size)
    HOST_READ_VIEW,        // (address, filled): up to a page of what the file holds now; gives 0 past its end
    HOST_FIND_MAPPING,     // (address, in shared page or else NULL, out MappedFile)
    HOST_IS_RELATIVE,      // (id): whether it is one of the guest's processes, or the group of one
    HOST_TAKE_RUN_LOCK,    // (): lets the related processes that want the lock have it first; gives 1 if any did
    HOST_LEAVE_WILL,       // (in up to WILL_BYTES): for a relative to read, should this process be killed
    HOST_TAKE_WILL,        // (id, filled)
    HOST_STOP,             // (signal): stops the process as that signal would
    HOST_FORK,             // ()
    HOST_VFORK,            // (): forks, with a channel from the child that lasts until it executes or ends
    HOST_TELL_PARENT,      // (in): sends on that channel
    HOST_HEAR_CHILD,       // (filled): waits for all the bytes; gives 0 when the channel is closed
    HOST_COPY_FILES,       // (spare, whether descriptors, whether the working directory): copies them into that spare
    HOST_SWAP_FILES,       // (spare for descriptors or 0, spare for the directory or 0): trades places with them
    HOST_DROP_FILES,       // (spare, whether descriptors, whether the directory)
    HOST_EXECUTE,          // (path, in argv, in envp, ignored signals, blocked signals): becomes a host program
};

// The call has done nothing. Like a poll that finds nothing, it makes sleeps end when the file is ready.
enum { HOST_NOT_READY = -0x1000 };

enum {
    HOST_SLEEP_FOREVER = -1,
    HOST_SLEEP_FOR_FILES = -2, // gives -EDEADLK if only the guest itself could make them ready
};

enum { HOST_MAX_ARGS = 6 };

enum { VIEW_PAGE = 1 << 16 }; // views have the guest's addresses, and consist of such pages

typedef struct HostSignal {
    int32_t number, code;
    int32_t process, user; // of the sender
    int32_t value;         // or a child's status
} HostSignal;

enum { SPARE_TABLES = 32 }; // for processes that run in this one; they are numbered from 1

enum { WILL_BYTES = 496 };

enum { MAX_PASSED_FILES = 253 }; // in one message, as in Linux

// What came with a message. The size of the argument says how many descriptors there is room for.
typedef struct Received {
    int32_t flags, file_count;
    int32_t files[MAX_PASSED_FILES];
} Received;

typedef struct MappedFile {
    uint64_t size; // for which the mapping goes on from that page
    uint64_t offset, device, inode;
    char path[PATH_MAX]; // as the guest would name it, or empty
} MappedFile;

// A path that leads to a descriptor's file.
typedef struct DescriptorPath {
    char text[32];
} DescriptorPath;

static inline DescriptorPath descriptor_path(int descriptor) {
    DescriptorPath path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}
