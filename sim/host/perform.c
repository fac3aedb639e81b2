// The one place where a guest's call becomes the host's.
#include "sim/host/host.h"

#include "sim/host/descriptors.h"
#include "sim/host/disk.h"
#include "sim/host/execute.h"
#include "sim/host/journal.h"
#include "sim/host/mapped_files.h"
#include "sim/host/notes.h"
#include "sim/host/paths.h"
#include "sim/host/process_table.h"
#include "sim/host/processes.h"
#include "sim/host/recorder.h"
#include "sim/host/replayer.h"
#include "sim/host/sandbox.h"
#include "sim/host/sandbox_rules.h"
#include "sim/host/sockets.h"
#include "sim/host/spare_tables.h"
#include "sim/host/sysroot.h"
#include "sim/host/waiting.h"
#include "base/record_locks.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_PATHS = 2 };

// A call's arguments as the host's kernel takes them.
typedef struct Translated {
    long raw[HOST_MAX_ARGS + MAX_PATHS];
    HostPath paths[MAX_PATHS];
    unsigned path_count;
    bool foreign; // one of its files is
} Translated;

static bool needs_the_process(long call, const HostArg *args) {
    if (call == SYS_fcntl) return args[1].number == F_SETOWN_EX;
    static const long calls[] = {HOST_FORK,     HOST_EXECUTE,    HOST_STOP,           HOST_VFORK,
                                 SYS_waitid,    SYS_kill,        SYS_rt_sigqueueinfo, SYS_setpgid,
                                 SYS_setsid,    SYS_setpriority, SYS_setuid,          SYS_setreuid,
                                 SYS_setresuid, SYS_setgid,      SYS_setregid,        SYS_setresgid};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (calls[i] == call) return true;
    return false;
}

static int64_t share(const HostArg *pages, int descriptor, int64_t offset, bool writable) {
    int flags = MAP_SHARED | MAP_FIXED | (descriptor < 0 ? MAP_ANONYMOUS | MAP_NORESERVE : 0);
    void *area = mmap(pages->data, pages->number, PROT_READ | (writable ? PROT_WRITE : 0), flags, descriptor, offset);
    return area == MAP_FAILED ? -errno : 0;
}

// The guest's descriptor for which the path is only a name, or -1.
static int named_descriptor(const Host *host, const HostPath *path) {
    for (int number = 0; path->target >= 0 && number < host->descriptor_end; number++)
        if (host->descriptors[number].open && host->descriptors[number].host == path->target) return number;
    return -1;
}

// To open a stream's file anew would empty it, or write over it from its start.
static int open_file(Host *host, const HostPath *path, int flags, unsigned mode, bool shares_streams) {
    int stream = shares_streams && flags & O_ACCMODE && !(flags & O_EXCL) ? named_descriptor(host, path) : -1;
    if (stream >= 0 && !(fcntl(path->target, F_GETFL) & O_ACCMODE)) return -EACCES;
    if (stream >= 0) return descriptor_duplicate(host, stream, 0, flags & O_CLOEXEC);
    if (descriptor_first_free(host, 0) < 0) return -EMFILE;
    int file = path_open(host, path, flags, mode);
    return descriptor_add(host,
                          (Descriptor){.close_on_exec = flags & O_CLOEXEC, .foreign = path->foreign, .host = file}, 0);
}

static int open_counter(Host *host, unsigned count, int flags) {
    int file = (int)or_errno(eventfd(count, flags | EFD_CLOEXEC));
    return descriptor_add(
        host, (Descriptor){.close_on_exec = flags & EFD_CLOEXEC, .counter = true, .pace = PACE_GUEST, .host = file}, 0);
}

static int open_memory_file(Host *host, const char *name, unsigned flags) {
    int file = (int)or_errno(memfd_create(name, flags | MFD_CLOEXEC));
    return descriptor_add(host,
                          (Descriptor){.close_on_exec = flags & MFD_CLOEXEC, .pace = PACE_IMMEDIATE, .host = file}, 0);
}

static int open_text_file(Host *host, const HostArg *text, bool close_on_exec) {
    int file = memfd_create("text", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file < 0) return -errno;
    if (pwrite(file, text->data, text->number, 0) != text->number ||
        fcntl(file, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) != 0) {
        close(file);
        return -ENOMEM;
    }
    return descriptor_add(host, (Descriptor){.close_on_exec = close_on_exec, .pace = PACE_IMMEDIATE, .host = file}, 0);
}

static int64_t read_start(Host *host, const HostPath *path, const HostArg *buffer) {
    int file = path_open(host, path, O_RDONLY | O_NONBLOCK, 0);
    if (file < 0) return file;
    int64_t count = or_errno(pread(file, buffer->data, buffer->number, 0));
    close_unless_locked(file);
    return count;
}

static void set_limit(Host *host, long resource, uint64_t value) {
    host->limits[resource] = value;
    host->limits_set |= 1U << resource;
    if (resource == RLIMIT_NOFILE && value <= (unsigned)host->descriptor_room) host->descriptor_limit = (int)value;
}

// Another program's process keeps its mask, so a guest there can only take more permissions away.
static unsigned exchange_umask(Host *host, unsigned mask) {
    if (host->owns_process) return umask(mask);
    unsigned old = host->umask;
    host->umask = mask & ACCESSPERMS;
    return old;
}

static unsigned masked(const Host *host, unsigned mode) { return host->owns_process ? mode : mode & ~host->umask; }

static int64_t dispatch(Host *host, long call, const HostArg *args, const Translated *translated) {
    const long *raw = translated->raw;
    const HostPath *path = translated->paths;
    if (host->sandbox && call == SYS_readlinkat) return sandbox_read_link(host, path, args[1].data, raw[3]);
    if (host->sandbox && (call == SYS_kill || call == SYS_rt_sigqueueinfo))
        return process_table_signal(host, (int)raw[0], (int)raw[1], args[2].data);
    if (call == SYS_fcntl && raw[1] == F_SETLK) host->may_lock = true;
    switch (call) {
    case SYS_umask: return exchange_umask(host, raw[0]);
    case SYS_mkdirat:
    case SYS_mknodat: return or_errno(syscall(call, raw[0], raw[1], masked(host, raw[2]), raw[3]));
    case HOST_OPEN: return open_file(host, path, (int)raw[2], masked(host, raw[3]), raw[4]);
    case HOST_CLOSE: return descriptor_close(host, raw[0]);
    case HOST_DUPLICATE: return descriptor_duplicate(host, args[0].number, raw[1], raw[2]);
    case HOST_REPLACE: return descriptor_replace(host, args[0].number, raw[1], raw[2]);
    case HOST_CLOSE_ON_EXEC: return descriptor_close_on_exec(host, raw[0], raw[1]);
    case HOST_CLOSE_FOR_EXEC:
        descriptors_close_for_exec(host), views_release(&host->views), close_pair(host->vfork_channel);
        return 0;
    case HOST_LIMIT: set_limit(host, raw[0], raw[1]); return 0;
    case HOST_TRUNCATE: return or_errno(truncate(descriptor_path((int)raw[0]).text, raw[1]));
    case HOST_PIPE: return descriptor_pipe(host, args[0].data, (int)raw[1]);
    case HOST_EVENT_FILE: return open_counter(host, raw[0], (int)raw[1]);
    case HOST_MEMORY_FILE: return open_memory_file(host, args[0].data, raw[1]);
    case HOST_TEXT_FILE: return open_text_file(host, &args[0], raw[1]);
    case HOST_LABEL: return descriptor_label(host, args[0].number, raw[1]);
    case HOST_SOCKET_PAIR: return socket_pair(host, args[0].data, (int)raw[1]);
    case HOST_SEND: return socket_send(host, descriptor_find(host, args[0].number), &args[1], (int)raw[2], &args[3]);
    case HOST_RECEIVE:
        return socket_receive(host, descriptor_find(host, args[0].number), &args[1], (int)raw[2], &args[3]);
    case HOST_AWAITS_WRITER: return fifo_awaits_writer(descriptor_find(host, args[0].number));
    case HOST_LOCK_DEADLOCKS:
        return lock_wait_deadlocks(&host->processes, (int)raw[0], *(struct flock *)args[1].data, raw[2]);
    case HOST_READ_START: return read_start(host, path, &args[1]);
    case HOST_READ:
    case HOST_WRITE: return transfer_if_ready(host, raw[0], &args[1]);
    case HOST_POLL: return poll_now(host, args[0].data, args[0].number / sizeof(struct pollfd));
    case HOST_SLEEP: return sleep_until_woken(host, raw[0]);
    case HOST_TAKE_SIGNAL: return signal_pipe_take(host, args[0].data);
    case HOST_CLOCK: return host_nanoseconds((int)raw[0]);
    case HOST_CHANGE_DIRECTORY: return directory_change(host, path);
    case HOST_GET_DIRECTORY: return directory_name(host, args[0].data, args[0].number);
    case HOST_SHARE_MEMORY: return share(&args[0], -1, 0, true);
    case HOST_SHARE_FILE: return share(&args[0], (int)raw[1], raw[2], raw[3]);
    case HOST_SHARE_MORE: return 0;
    case HOST_ADD_VIEW: return views_add(&host->views, raw[0], raw[1], (int)raw[2], raw[3]);
    case HOST_MOVE_VIEW: return views_move(&host->views, raw[0], raw[1], raw[2], raw[3]);
    case HOST_DROP_VIEW: views_drop(&host->views, raw[0], raw[1]); return 0;
    case HOST_READ_VIEW: return views_read(&host->views, raw[0], args[1].data, args[1].number);
    case HOST_FIND_MAPPING: return mapped_file_find(host, raw[0], args[1].data, args[2].data);
    case HOST_IS_RELATIVE: return process_table_has(host, (int)raw[0]) || process_table_has_group(host, (int)raw[0]);
    case HOST_TAKE_RUN_LOCK: return run_lock_take(&host->run_lock);
    case HOST_LEAVE_WILL: will_leave(&host->processes, args[0].data, args[0].number); return 0;
    case HOST_TAKE_WILL: return (int64_t)will_take(&host->processes, (int)raw[0], args[1].data);
    case HOST_STOP: process_stop(host, (int)raw[0]); return 0;
    case HOST_FORK: return process_fork(host);
    case HOST_VFORK: return process_vfork(host);
    case HOST_TELL_PARENT: process_tell_parent(host, args[0].data, args[0].number); return 0;
    case HOST_HEAR_CHILD: return (int64_t)process_hear_child(host, args[0].data, args[0].number);
    case HOST_COPY_FILES: return spare_table_fill(host, raw[0], raw[1], raw[2]);
    case HOST_SWAP_FILES: spare_tables_swap(host, raw[0], raw[1]); return 0;
    case HOST_DROP_FILES: spare_table_drop(host, raw[0], raw[1], raw[2]); return 0;
    case HOST_EXECUTE:
        return execute_host_program(host, &(HostProgram){path, args[1].data, args[2].data, raw[4], raw[5]});
    default: return or_errno(syscall(call, raw[0], raw[1], raw[2], raw[3], raw[4], raw[5]));
    }
}

static PathUse path_use(long call, const HostArg *args, const HostArg *arg) {
    switch (call) {
    case HOST_OPEN: return args[1].number & O_CREAT && !(args[1].number & O_PATH) ? PATH_TO_ANY_FILE : PATH_TO_FILE;
    case SYS_linkat: return arg == args ? PATH_TO_FILE : PATH_TO_ENTRY;
    case SYS_mknodat:
    case SYS_mkdirat:
    case SYS_unlinkat:
    case SYS_symlinkat:
    case SYS_renameat:
    case SYS_renameat2: return PATH_TO_ENTRY;
    default: return PATH_TO_FILE;
    }
}

static int translate(Host *host, long call, const HostArg *args, Translated *translated) {
    long *next = translated->raw;
    for (const HostArg *arg = args; arg < args + HOST_MAX_ARGS; arg++) {
        if (arg->kind == HOST_ARG_DESCRIPTOR) {
            const Descriptor *descriptor = descriptor_find(host, arg->number);
            if (!descriptor) return -EBADF;
            translated->foreign |= descriptor->foreign;
            *next++ = descriptor->host;
        } else if (arg->kind == HOST_ARG_PATH || arg->kind == HOST_ARG_ENTRY) {
            if (translated->path_count == MAX_PATHS) return -EINVAL;
            HostPath *path = &translated->paths[translated->path_count++];
            int error = path_resolve(host, arg, path_use(call, args, arg), path);
            if (error) return error;
            translated->foreign |= path->foreign;
            *next++ = path->directory;
            *next++ = (long)path->path;
        } else {
            *next++ = arg->kind == HOST_ARG_NUMBER ? arg->number : (long)arg->data;
        }
    }
    return 0;
}

// The sandbox itself guards what it lends from a sysroot.
static int vet(Host *host, long call, const HostArg *args, Translated *translated) {
    bool foreign = translated->foreign;
    int error = host->sandbox ? sandbox_vet(host, call, translated->raw, translated->paths, foreign) : 0;
    if (error || !host->sysroot.name || (host->sandbox && foreign)) return error;
    return sysroot_vet(host, call, args, translated->raw, translated->paths, foreign);
}

static bool can_grow_file(long call) {
    return call == HOST_WRITE || call == SYS_pwrite64 || call == SYS_ftruncate || call == HOST_TRUNCATE ||
           call == SYS_fallocate || call == SYS_copy_file_range;
}

// The guest's limit on the size of files holds only during its calls, so that it cannot cut a report short.
static int64_t dispatch_within_limit(Host *host, long call, const HostArg *args, const Translated *translated) {
    bool limited = host->limits_set >> RLIMIT_FSIZE & 1 && host->owns_process && can_grow_file(call);
    uint64_t own = limited ? process_set_limit(RLIMIT_FSIZE, host->limits[RLIMIT_FSIZE]) : 0;
    int64_t result = dispatch(host, call, args, translated);
    if (limited) process_set_limit(RLIMIT_FSIZE, own);
    return result;
}

static int64_t dispatch_within_disk(Host *host, long call, const HostArg *args, const Translated *translated) {
    if (!host->disk) return dispatch_within_limit(host, call, args, translated);
    DiskChange change;
    int64_t result = disk_begin(host, call, args, translated->raw, translated->paths, &change)
                         ?: dispatch_within_limit(host, call, args, translated);
    disk_end(host, &change, result);
    return result;
}

static void explain_lack_of_files(Host *host) {
    if (host->descriptor_end == host->descriptor_room)
        host_notice(host, "the program has reached the limit of %d open files; to allow more, add: --max-open-files=N",
                    host->descriptor_room);
    else if (host->descriptor_end < host->descriptor_limit)
        host_notice(host, "the program has reached the host's limit on open files; to allow more, raise ulimit -n");
}

static int64_t perform(Host *host, long call, const HostArg args[HOST_MAX_ARGS]) {
    if (!host->owns_process && needs_the_process(call, args)) return -EPERM;
    Translated translated; // its paths are too large to clear for every call
    translated.path_count = 0;
    translated.foreign = false;
    int64_t result = translate(host, call, args, &translated) ?: vet(host, call, args, &translated) ?: dispatch_within_disk(host, call, args, &translated);
    while (translated.path_count) path_release(&translated.paths[--translated.path_count]);
    if (result == -EMFILE) explain_lack_of_files(host);
    return result;
}

int64_t host_perform(Host *host, long call, const HostArg args[HOST_MAX_ARGS]) {
    int64_t result;
    if (host->replayer) return replayer_answer(host->replayer, call, args);
    if (host->journal && journal_replay(host->journal, call, args, &result)) return result;
    if (host->recorder) recorder_before_call(host, call, args);
    result = perform(host, call, args);
    if (host->recorder) recorder_after_call(host, call, args, result);
    if (host->journal) journal_record(host->journal, call, args, result);
    return result;
}
