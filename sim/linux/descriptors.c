// Opening, closing and controlling files.
#include "sim/linux/syscalls.h"

#include "sim/linux/file_constants.h"
#include "sim/linux/file_pages.h"
#include "sim/linux/proc_files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const struct {
    int guest, host;
} differing_flags[] = {{GUEST_O_DIRECT, O_DIRECT}, {GUEST_O_DIRECTORY, O_DIRECTORY}, {GUEST_O_NOFOLLOW, O_NOFOLLOW}};

typedef enum Direction { TO_HOST, TO_GUEST } Direction;

static int64_t convert_flags(int64_t flags, Direction direction) {
    int64_t converted = flags & ~(GUEST_O_DIRECT | GUEST_O_LARGEFILE | GUEST_O_DIRECTORY | GUEST_O_NOFOLLOW);
    for (size_t i = 0; i < sizeof differing_flags / sizeof *differing_flags; i++) {
        int guest = differing_flags[i].guest, host = differing_flags[i].host;
        if (flags & (direction == TO_HOST ? guest : host)) converted |= direction == TO_HOST ? host : guest;
    }
    return converted;
}

// The reader has its end open meanwhile, or no writer could get in.
static int64_t wait_for_writer(Call *call, int64_t file) {
    if (host_call(call->host, HOST_AWAITS_WRITER, arg_descriptor((int)file)) <= 0) return file;
    int64_t result = call_block(call, WAIT_POLLING, INTERRUPT_MAY_RESTART);
    call->task->wait.progress = file;
    if (result != CALL_BLOCKED) host_call(call->host, HOST_CLOSE, arg_number(file));
    return result;
}

int64_t sys_openat(Call *call) {
    int64_t flags = convert_flags(call->arg[2], TO_HOST), result;
    bool follow = !(flags & O_NOFOLLOW) && (flags & (O_CREAT | O_EXCL)) != (O_CREAT | O_EXCL);
    bool may_await_writer = !(flags & (O_ACCMODE | O_NONBLOCK | O_PATH | O_DIRECTORY));
    if (may_await_writer && call->again) return wait_for_writer(call, call->task->wait.progress);
    if (proc_file_open(call, (int)flags, &result)) return result;
    result = host_call(call->host, HOST_OPEN, call_path(call, 0, follow), arg_number(flags), arg_number(call->arg[3]));
    if (flags & O_TRUNC && result >= 0) file_pages_recheck(call->machine, (int)result);
    if (may_await_writer && result >= 0) return wait_for_writer(call, result);
    return result == HOST_NOT_READY ? call_block(call, WAIT_POLLING, INTERRUPT_MAY_RESTART) : result;
}

int64_t sys_close(Call *call) { return host_call(call->host, HOST_CLOSE, arg_number(call_int(call, 0))); }

static int64_t close_on_exec(Call *call, int64_t number, int setting) {
    return host_call(call->host, HOST_CLOSE_ON_EXEC, arg_number(number), arg_number(setting));
}

int64_t sys_close_range(Call *call) {
    if (call->arg[0] > call->arg[1] || call->arg[2] & ~(CLOSE_RANGE_CLOEXEC | CLOSE_RANGE_UNSHARE)) return -EINVAL;
    unsigned end = host_max_open_files(call->host);
    for (uint32_t number = call->arg[0]; number <= call->arg[1] && number < end; number++) {
        if (call->arg[2] & CLOSE_RANGE_CLOEXEC)
            close_on_exec(call, number, true);
        else
            host_call(call->host, HOST_CLOSE, arg_number(number));
    }
    return 0;
}

static int64_t duplicate(Call *call, int lowest, bool closes) {
    return host_call(call->host, HOST_DUPLICATE, call_descriptor(call, 0), arg_number(lowest), arg_number(closes));
}

int64_t sys_dup(Call *call) { return duplicate(call, 0, false); }

int64_t sys_dup3(Call *call) {
    if (call->arg[0] == call->arg[1] || call->arg[2] & ~O_CLOEXEC) return -EINVAL;
    return host_call(call->host, HOST_REPLACE, call_descriptor(call, 0), arg_number(call_int(call, 1)),
                     arg_number(call->arg[2]));
}

int64_t sys_pipe2(Call *call) {
    void *numbers = guest_span(call, call->arg[0], 2 * sizeof(int), ACCESS_WRITE);
    if (!numbers) return -EFAULT;
    int made[2];
    TRY(host_call(call->host, HOST_PIPE, arg_out(made, sizeof made), arg_number(convert_flags(call->arg[1], TO_HOST))));
    memcpy(numbers, made, sizeof made);
    return 0;
}

int64_t sys_eventfd2(Call *call) {
    return host_call(call->host, HOST_EVENT_FILE, arg_number(call->arg[0]), arg_number(call->arg[1]));
}

int64_t sys_memfd_create(Call *call) {
    return host_call(call->host, HOST_MEMORY_FILE, arg_text(call->text[0]), arg_number(call->arg[1]));
}

// The host is only ever asked to try a lock.
static int64_t wait_for_lock(Call *call, int64_t result, bool wait) {
    bool held = result == -EAGAIN || result == -EACCES;
    return wait && held ? call_block(call, WAIT_POLLING, INTERRUPT_MAY_RESTART) : result;
}

int64_t sys_flock(Call *call) {
    int64_t result = host_call(call->host, SYS_flock, call_descriptor(call, 0), arg_number(call->arg[1] | LOCK_NB));
    return wait_for_lock(call, result, !(call->arg[1] & LOCK_NB));
}

static int64_t record_lock(Call *call, int command, bool wait) {
    struct flock lock;
    _Static_assert(sizeof lock == 32, "the guest's flock64");
    TRY(guest_read(call, call->arg[2], &lock, sizeof lock));
    int64_t result =
        host_call(call->host, SYS_fcntl, call_descriptor(call, 0), arg_number(command), arg_out(&lock, sizeof lock));
    if (wait && command == F_SETLK && result == -EAGAIN &&
        host_call(call->host, HOST_LOCK_DEADLOCKS, call_descriptor(call, 0), arg_in(&lock, sizeof lock),
                  arg_number(!call->again)))
        return -EDEADLK;
    if (result < 0 || (command != F_GETLK && command != F_OFD_GETLK)) return wait_for_lock(call, result, wait);
    lock.l_pid = process_id_from_host(call->machine, lock.l_pid);
    return guest_write(call, call->arg[2], &lock, sizeof lock);
}

static int64_t control(Call *call, long number, HostArg argument) {
    return host_call(call->host, number, call_descriptor(call, 0), arg_number(call->arg[1]), argument);
}

// The host knows nothing of the guest's threads, so its signals go to their process.
static int64_t set_owner(Call *call, struct f_owner_ex owner) {
    if (owner.pid < 0 || (unsigned)owner.type > F_OWNER_PGRP) return -EINVAL;
    owner.pid = (owner.type == F_OWNER_PGRP ? process_group_to_host : process_id_to_host)(call->machine, owner.pid);
    if (owner.type == F_OWNER_TID) owner.type = F_OWNER_PID;
    return host_call(call->host, SYS_fcntl, call_descriptor(call, 0), arg_number(F_SETOWN_EX),
                     arg_in(&owner, sizeof owner));
}

static int64_t control_owner(Call *call) {
    int32_t id = call_int(call, 2);
    struct f_owner_ex owner = {id < 0 ? F_OWNER_PGRP : F_OWNER_PID, id < 0 ? (int32_t)-call->arg[2] : id};
    if (call->arg[1] == F_SETOWN_EX) TRY(guest_read(call, call->arg[2], &owner, sizeof owner));
    if (call->arg[1] == F_SETOWN || call->arg[1] == F_SETOWN_EX) return set_owner(call, owner);
    TRY(host_call(call->host, SYS_fcntl, call_descriptor(call, 0), arg_number(F_GETOWN_EX),
                  arg_out(&owner, sizeof owner)));
    owner.pid = (owner.type == F_OWNER_PGRP ? process_group_from_host : process_id_from_host)(call->machine, owner.pid);
    if (call->arg[1] == F_GETOWN_EX) return guest_write(call, call->arg[2], &owner, sizeof owner);
    return (uint32_t)(owner.type == F_OWNER_PGRP ? -owner.pid : owner.pid);
}

int64_t sys_fadvise64_64(Call *call) {
    return host_call(call->host, SYS_fadvise64, call_descriptor(call, 0), arg_number(call_wide(call, 2)),
                     arg_number(call_wide(call, 4)), arg_number(call_int(call, 1)));
}

int64_t sys_fcntl64(Call *call) {
    int64_t result;
    switch (call->arg[1]) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC: return duplicate(call, call_int(call, 2), call->arg[1] == F_DUPFD_CLOEXEC);
    case F_GETFD: return close_on_exec(call, call_int(call, 0), -1);
    case F_SETFD: TRY(close_on_exec(call, call_int(call, 0), call_int(call, 2) & FD_CLOEXEC)); return 0;
    case F_GETFL:
        result = control(call, SYS_fcntl, arg_number(0));
        return result < 0 ? result : convert_flags(result, TO_GUEST);
    case F_SETFL: return control(call, SYS_fcntl, arg_number(convert_flags(call->arg[2], TO_HOST)));
    case GUEST_F_GETLK64: return record_lock(call, F_GETLK, false);
    case GUEST_F_SETLK64:
    case GUEST_F_SETLKW64: return record_lock(call, F_SETLK, call->arg[1] == GUEST_F_SETLKW64);
    case F_OFD_GETLK: return record_lock(call, F_OFD_GETLK, false);
    case F_OFD_SETLK:
    case F_OFD_SETLKW: return record_lock(call, F_OFD_SETLK, call->arg[1] == F_OFD_SETLKW);
    case F_GETOWN:
    case F_SETOWN:
    case F_GETOWN_EX:
    case F_SETOWN_EX: return control_owner(call);
    case F_GETPIPE_SZ:
    case F_SETPIPE_SZ:
    case F_ADD_SEALS:
    case F_GET_SEALS: return control(call, SYS_fcntl, arg_number(call->arg[2]));
    default: return call_unsupported(call, "command", call->arg[1], -EINVAL);
    }
}

static int64_t control_with_data(Call *call, uint32_t size, Access access) {
    void *data = guest_span(call, call->arg[2], size, access);
    if (!data) return -EFAULT;
    return control(call, SYS_ioctl, access == ACCESS_WRITE ? arg_out(data, size) : arg_in(data, size));
}

static int64_t control_with_group(Call *call) {
    int32_t group = 0;
    bool sets = call->arg[1] == TIOCSPGRP;
    if (sets) TRY(guest_read(call, call->arg[2], &group, sizeof group));
    group = process_group_to_host(call->machine, group);
    TRY(control(call, SYS_ioctl, arg_out(&group, sizeof group)));
    group = process_group_from_host(call->machine, group);
    return sets ? 0 : guest_write(call, call->arg[2], &group, sizeof group);
}

int64_t sys_ioctl(Call *call) {
    enum { TERMIOS_BYTES = 36 };
    TRY(close_on_exec(call, call_int(call, 0), -1));
    switch (call->arg[1]) {
    case TCGETS: return control_with_data(call, TERMIOS_BYTES, ACCESS_WRITE);
    case TCSETS:
    case TCSETSW:
    case TCSETSF: return control_with_data(call, TERMIOS_BYTES, ACCESS_READ);
    case TIOCGWINSZ: return control_with_data(call, sizeof(struct winsize), ACCESS_WRITE);
    case TIOCSWINSZ: return control_with_data(call, sizeof(struct winsize), ACCESS_READ);
    case FIONREAD:
    case TIOCOUTQ:
    case TIOCGPTN: return control_with_data(call, sizeof(int), ACCESS_WRITE);
    case FIONBIO:
    case TIOCSPTLCK: return control_with_data(call, sizeof(int), ACCESS_READ);
    case TIOCGPGRP:
    case TIOCGSID:
    case TIOCSPGRP: return control_with_group(call);
    case TCFLSH:
    case TCSBRK:
    case TCXONC:
    case TIOCSCTTY: return control(call, SYS_ioctl, arg_number(call->arg[2]));
    case FIOCLEX:
    case FIONCLEX: close_on_exec(call, call_int(call, 0), call->arg[1] == FIOCLEX); return 0;
    default: return call_unsupported(call, "request", call->arg[1], -ENOTTY);
    }
}
