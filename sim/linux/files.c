// Files and directories by name, and what is known about them. Those that need no conversion are in the table alone.
#include "sim/linux/syscalls.h"

#include "sim/linux/file_pages.h"
#include "sim/linux/proc_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>

static HostArg path_with_flags(const Call *call, unsigned flags_index) {
    return call_path(call, 0, !(call->arg[flags_index] & AT_SYMLINK_NOFOLLOW));
}

typedef struct GuestStat {
    uint64_t device, inode;
    uint32_t mode, links, user, group;
    uint64_t represented_device, padding;
    int64_t size;
    uint32_t block_size, more_padding;
    int64_t blocks;
    uint32_t times[3][2], unused[2];
} GuestStat;

_Static_assert(sizeof(GuestStat) == 104, "the guest's stat64");

static int write_stat(Call *call, uint32_t address, const struct stat *status) {
    GuestStat converted = {
        .device = status->st_dev,
        .inode = status->st_ino,
        .mode = status->st_mode,
        .links = status->st_nlink,
        .user = status->st_uid,
        .group = status->st_gid,
        .represented_device = status->st_rdev,
        .size = status->st_size,
        .block_size = status->st_blksize,
        .blocks = status->st_blocks,
        .times = {{status->st_atim.tv_sec, status->st_atim.tv_nsec},
                  {status->st_mtim.tv_sec, status->st_mtim.tv_nsec},
                  {status->st_ctim.tv_sec, status->st_ctim.tv_nsec}},
    };
    return guest_write(call, address, &converted, sizeof converted);
}

int64_t call_file_status(Call *call, unsigned index, struct stat *status) {
    return host_call(call->host, SYS_fstat, call_descriptor(call, index), arg_out(status, sizeof *status));
}

int64_t sys_fstat64(Call *call) {
    struct stat status;
    TRY(call_file_status(call, 0, &status));
    return write_stat(call, call->arg[1], &status);
}

int64_t sys_fstatat64(Call *call) {
    struct stat status;
    TRY(host_call(call->host, SYS_newfstatat, path_with_flags(call, 3), arg_out(&status, sizeof status),
                  arg_number(call->arg[3])));
    return write_stat(call, call->arg[2], &status);
}

int64_t sys_statx(Call *call) {
    struct statx status;
    TRY(host_call(call->host, SYS_statx, path_with_flags(call, 2), arg_number(call->arg[2]), arg_number(call->arg[3]),
                  arg_out(&status, sizeof status)));
    return guest_write(call, call->arg[4], &status, sizeof status);
}

int64_t sys_fstatfs64(Call *call) {
    struct statfs status;
    TRY(host_call(call->host, SYS_fstatfs, call_descriptor(call, 0), arg_out(&status, sizeof status)));
    struct {
        uint32_t type, block_size;
        uint64_t blocks, free_blocks, available_blocks, files, free_files;
        uint32_t id[2];
        uint32_t name_length, fragment_size, flags, spare[5];
    } converted = {status.f_type,    status.f_bsize,  status.f_blocks, status.f_bfree,
                   status.f_bavail,  status.f_files,  status.f_ffree,  {0},
                   status.f_namelen, status.f_frsize, status.f_flags,  {0}};
    memcpy(converted.id, &status.f_fsid, sizeof converted.id);
    return call->arg[1] == sizeof converted ? guest_write(call, call->arg[2], &converted, sizeof converted) : -EINVAL;
}

// Serves a call on a path by its twin on a descriptor. To close any other kind would drop the guest's record locks.
static int64_t through_descriptor(Call *call, int64_t (*twin)(Call *)) {
    int64_t descriptor = host_call(call->host, HOST_OPEN, arg_path(AT_FDCWD, call->text[0], true), arg_number(O_PATH));
    TRY(descriptor);
    call->arg[0] = descriptor;
    int64_t result = twin(call);
    host_call(call->host, HOST_CLOSE, arg_number(descriptor));
    return result;
}

int64_t sys_statfs64(Call *call) { return through_descriptor(call, sys_fstatfs64); }

static int64_t after_resizing(Call *call, int64_t result) {
    file_pages_recheck(call->machine, call_int(call, 0));
    return result;
}

static int64_t set_size(Call *call, long number) {
    return after_resizing(call,
                          host_call(call->host, number, call_descriptor(call, 0), arg_number(call_wide(call, 2))));
}

static int64_t truncate_path(Call *call) { return set_size(call, HOST_TRUNCATE); }

int64_t sys_ftruncate64(Call *call) { return set_size(call, SYS_ftruncate); }
int64_t sys_truncate64(Call *call) { return through_descriptor(call, truncate_path); }

int64_t sys_fallocate(Call *call) {
    return after_resizing(call, host_call(call->host, SYS_fallocate, call_descriptor(call, 0), arg_number(call->arg[1]),
                                          arg_number(call_wide(call, 2)), arg_number(call_wide(call, 4))));
}

int64_t sys_faccessat2(Call *call) {
    return host_call(call->host, SYS_faccessat2, path_with_flags(call, 3), arg_number(call->arg[2]),
                     arg_number(call->arg[3]));
}

int64_t sys_fchownat(Call *call) {
    return host_call(call->host, SYS_fchownat, path_with_flags(call, 4), arg_number(call->arg[2]),
                     arg_number(call->arg[3]), arg_number(call->arg[4]));
}

int64_t sys_linkat(Call *call) {
    return host_call(call->host, SYS_linkat, call_path(call, 0, call->arg[4] & AT_SYMLINK_FOLLOW),
                     call_path(call, 2, false), arg_number(call->arg[4]));
}

int64_t sys_utimensat(Call *call) {
    int64_t times[2][2] = {{0, UTIME_NOW}, {0, UTIME_NOW}};
    char text[PATH_MAX];
    HostArg path = path_with_flags(call, 3);
    if (call->arg[1]) TRY(guest_text(call, call->arg[1], path.data = text, sizeof text));
    for (unsigned i = 0; call->arg[2] && i < 2; i++)
        TRY(guest_read_time_fields(call, call->arg[2] + i * call_time_bytes(call), &times[i][0], &times[i][1]));
    return host_call(call->host, SYS_utimensat, path, arg_in(times, sizeof times), arg_number(call->arg[3]));
}

// For calls that take something, a buffer and its size.
static int64_t fill_buffer(Call *call, long number, HostArg subject, unsigned index) {
    uint32_t size = call->arg[index + 1];
    if (size > INT32_MAX) return -EINVAL;
    void *buffer = guest_span(call, call->arg[index], size, ACCESS_WRITE);
    return buffer ? host_call(call->host, number, subject, arg_filled(buffer, size), arg_number(size)) : -EFAULT;
}

int64_t sys_readlinkat(Call *call) { return fill_buffer(call, SYS_readlinkat, call_path(call, 0, false), 2); }

// ext4 gives a 64-bit process hashes as positions in a directory. A 32-bit one gets their upper halves, and needs to:
// telldir returns a long.
int64_t sys_getdents64(Call *call) {
    int64_t size;
    if (proc_folder_list(call, &size)) return size;
    size = fill_buffer(call, SYS_getdents64, call_descriptor(call, 0), 1);
    struct dirent64 entry = {0};
    for (int64_t at = 0; at < size; at += entry.d_reclen ?: size) {
        TRY(guest_read(call, call->arg[1] + at, &entry, offsetof(struct dirent64, d_name)));
        if (entry.d_off > UINT32_MAX) entry.d_off >>= 32;
        TRY(guest_write(call, call->arg[1] + at, &entry, offsetof(struct dirent64, d_name)));
    }
    return size;
}

static int64_t seek(Call *call, int64_t offset, uint32_t whence) {
    return host_call(call->host, SYS_lseek, call_descriptor(call, 0), arg_number(offset), arg_number(whence));
}

static bool is_hashed_directory(Call *call) {
    struct stat status;
    return call_file_status(call, 0, &status) == 0 && S_ISDIR(status.st_mode) && seek(call, 0, SEEK_END) == INT64_MAX;
}

int64_t sys_llseek(Call *call) {
    int64_t offset = (int64_t)((uint64_t)call->arg[1] << 32 | call->arg[2]);
    unsigned shift =
        call->arg[4] == SEEK_SET && offset > 0 && offset <= INT32_MAX && is_hashed_directory(call) ? 32 : 0;
    int64_t position = shift ? seek(call, offset << shift, SEEK_SET) : seek(call, offset, call->arg[4]);
    TRY(position);
    position >>= shift;
    return guest_write(call, call->arg[3], &position, sizeof position);
}

int64_t sys_getcwd(Call *call) {
    char name[PATH_MAX];
    int64_t size = host_call(call->host, HOST_GET_DIRECTORY, arg_filled(name, sizeof name));
    TRY(size);
    if (size > call->arg[1]) return -ERANGE;
    return guest_write(call, call->arg[0], name, size) ?: size;
}

int64_t sys_chdir(Call *call) {
    return host_call(call->host, HOST_CHANGE_DIRECTORY, arg_path(AT_FDCWD, call->text[0], true));
}

int64_t sys_fchdir(Call *call) {
    if (call_int(call, 0) < 0) return -EBADF;
    return host_call(call->host, HOST_CHANGE_DIRECTORY, arg_path(call_int(call, 0), ".", true));
}
