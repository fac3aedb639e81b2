#include "sim/host/sandbox_rules.h"

#include "sim/host/process_table.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_PIPE_BYTES = 1 << 20 }; // what Linux allows to all but root

static int refuse(Host *host, const char *deed) {
    host_notice(host, "the sandbox does not let the program %s", deed);
    return -EPERM;
}

static int only_inside(Host *host, bool foreign) {
    return foreign ? refuse(host, "alter a file outside its folder") : 0;
}

static void drop_set_id(long *mode) { *mode &= ~(long)(S_ISUID | S_ISGID); }

static bool has_set_id(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_mode & (S_ISUID | S_ISGID);
}

// A resolved path is a link to its file, which has to be followed even if that file is itself a link.
static void follow_to_file(const HostPath *path, long *flags) {
    if (path->target >= 0) *flags &= ~(long)AT_SYMLINK_NOFOLLOW;
}

static int keep_ids(Host *host, const long *ids, int count, unsigned present) {
    for (int i = 0; i < count; i++)
        if ((int)ids[i] != -1 && (unsigned)ids[i] != present) return refuse(host, "act as another user or group");
    return 0;
}

static int keep_owner(Host *host, const long *ids) {
    return keep_ids(host, ids, 1, geteuid()) ?: keep_ids(host, ids + 1, 1, getegid());
}

static int in_table(const Host *host, long process) {
    return !process || process_table_has(host, (int)process) ? 0 : -ESRCH;
}

static int vet_owner(Host *host, const struct f_owner_ex *owner) {
    return owner->type == F_OWNER_PGRP ? refuse(host, "reach other processes") : in_table(host, owner->pid);
}

static int vet_fcntl(Host *host, long *raw, bool foreign) {
    switch (raw[1]) {
    case F_GETFL:
    case F_GETLK:
    case F_OFD_GETLK:
    case F_GETPIPE_SZ:
    case F_GET_SEALS: return 0;
    case F_SETFL: // O_ASYNC would make a terminal signal its whole foreground group
        raw[2] = foreign ? (fcntl((int)raw[0], F_GETFL) & ~O_NONBLOCK) | (raw[2] & O_NONBLOCK) : raw[2] & ~O_ASYNC;
        return 0;
    case F_SETPIPE_SZ: return raw[2] > MAX_PIPE_BYTES ? -EPERM : only_inside(host, foreign);
    case F_SETOWN_EX: // NOLINTNEXTLINE(performance-no-int-to-ptr)
        return only_inside(host, foreign) ?: vet_owner(host, (const struct f_owner_ex *)raw[2]);
    case F_GETOWN_EX:
    case F_SETLK:
    case F_OFD_SETLK:
    case F_ADD_SEALS: return only_inside(host, foreign);
    default: return -EPERM;
    }
}

static int vet_ioctl(Host *host, const long *raw) {
    switch (raw[1]) {
    case TCGETS:
    case TIOCGWINSZ:
    case TIOCGPGRP:
    case TIOCGSID:
    case TIOCOUTQ:
    case FIONREAD:
    case FIONBIO: return 0;
    default: return isatty((int)raw[0]) ? refuse(host, "control a terminal") : -ENOTTY;
    }
}

static int vet_priority(Host *host, long call, const long *raw) {
    if (raw[0] != PRIO_PROCESS) return refuse(host, "reach other processes");
    if (in_table(host, raw[1]) != 0) return -ESRCH;
    return call == SYS_setpriority && raw[2] < getpriority(PRIO_PROCESS, raw[1]) ? -EACCES : 0;
}

int sandbox_vet(Host *host, long call, long *raw, const HostPath *path, bool foreign) {
    switch (call) {
    case HOST_OPEN: drop_set_id(&raw[3]); return 0;
    case HOST_EXECUTE: refuse(host, "execute anything but a Hexagon program"); return -ENOEXEC;
    case SYS_newfstatat:
    case SYS_faccessat2: follow_to_file(path, &raw[3]); return 0;
    case SYS_statx: follow_to_file(path, &raw[2]); return 0;
    case SYS_utimensat: follow_to_file(path, &raw[3]); return only_inside(host, foreign);
    case SYS_fchownat: follow_to_file(path, &raw[4]); return only_inside(host, foreign) ?: keep_owner(host, raw + 2);
    case SYS_fchown: return only_inside(host, foreign) ?: keep_owner(host, raw + 1);
    case SYS_fchmodat: drop_set_id(&raw[2]); return only_inside(host, foreign);
    case SYS_fchmod: drop_set_id(&raw[1]); return only_inside(host, foreign);
    case SYS_linkat:
        if (path->target >= 0) raw[4] |= AT_SYMLINK_FOLLOW;
        return only_inside(host, foreign);
    case SYS_mknodat:
        drop_set_id(&raw[2]);
        return S_ISCHR(raw[2]) || S_ISBLK(raw[2]) ? refuse(host, "make a device file") : 0;
    case SYS_renameat2: return raw[4] & RENAME_WHITEOUT ? refuse(host, "make a device file") : 0;
    case HOST_TRUNCATE: return only_inside(host, foreign) ?: has_set_id((int)raw[0]) ? -EACCES : 0;
    case SYS_ftruncate:
    case SYS_fallocate:
    case SYS_shutdown:
    case SYS_setsockopt:
    case SYS_flock: return only_inside(host, foreign);
    case SYS_fcntl: return vet_fcntl(host, raw, foreign);
    case SYS_ioctl: return vet_ioctl(host, raw);

    case SYS_getpgid:
    case SYS_getsid: return in_table(host, raw[0]);
    case SYS_setpgid: return in_table(host, raw[0]) ?: raw[1] == getpgrp() || !in_table(host, raw[1]) ? 0 : -EPERM;
    case SYS_getpriority:
    case SYS_setpriority: return vet_priority(host, call, raw);
    case SYS_prlimit64: return raw[0] || raw[2] ? -EPERM : 0;
    case SYS_setuid: return keep_ids(host, raw, 1, geteuid());
    case SYS_setreuid: return keep_ids(host, raw, 2, geteuid());
    case SYS_setresuid: return keep_ids(host, raw, 3, geteuid());
    case SYS_setgid: return keep_ids(host, raw, 1, getegid());
    case SYS_setregid: return keep_ids(host, raw, 2, getegid());
    case SYS_setresgid:
        return keep_ids(host, raw, 3, getegid());

        // clang-format off
    // Resolving their paths, or process_table_signal, is what confines these.
    case SYS_faccessat: case SYS_readlinkat: case SYS_mkdirat: case SYS_unlinkat: case SYS_symlinkat: case SYS_renameat:
    case SYS_kill: case SYS_rt_sigqueueinfo:
    // These do only what a descriptor was opened for.
    case SYS_pread64: case SYS_pwrite64: case SYS_copy_file_range: case SYS_lseek: case SYS_getdents64:
    case SYS_fstat: case SYS_fstatfs: case SYS_fsync: case SYS_fdatasync: case SYS_syncfs:
    case SYS_fadvise64: case SYS_getsockopt: case SYS_getsockname: case SYS_getpeername:
    // These concern the process itself, or its children.
    case SYS_getpid: case SYS_getppid: case SYS_getuid: case SYS_geteuid: case SYS_getgid: case SYS_getegid:
    case SYS_getresuid: case SYS_getresgid: case SYS_getgroups: case SYS_getrusage: case SYS_times: case SYS_umask:
    case SYS_msync: case SYS_sync: case SYS_setsid: case SYS_waitid: case SYS_uname: case SYS_getrandom:
    case SYS_sched_get_priority_max: case SYS_sched_get_priority_min: return 0;
    // clang-format on
    default: return call > HOST_OPEN ? 0 : refuse(host, "make one of its calls"); // the others are this layer's own
    }
}
