// Files and folders, by semihosting. A descriptor is the host's, and paths are relative to its working directory.
#include "toolchain/runtime/standalone/standalone.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

enum { READ = 0, UPDATE = 2, WRITE = 4, WRITE_READ = 6, APPEND = 8, APPEND_READ = 10, CREATE = 12, CREATE_NEW = 13 };

static long open_in_mode(const char *path, int mode) {
    return result_of(ASK_HOST(HOST_OPEN, (uintptr_t)path, mode, strlen(path)));
}

static long close_file(long file) { return result_of(ASK_HOST(HOST_CLOSE, file)); }

// The host's modes are fopen's, so other mixes of flags take two steps.
static long open_file(const char *path, int flags) {
    bool reads = (flags & O_ACCMODE) != O_WRONLY, writes = (flags & O_ACCMODE) != O_RDONLY;
    if (flags & O_DIRECTORY) {
        Reply reply = semihost(HOST_OPENDIR, path, 0);
        return reply.value ? reply.value : -reply.error;
    }
    bool is_new = flags & O_CREAT && flags & O_EXCL, host_creates = writes && flags & (O_APPEND | O_TRUNC);
    if (is_new || (flags & O_CREAT && !host_creates)) {
        long file = open_in_mode(path, is_new ? CREATE_NEW : CREATE);
        if (file < 0 || (writes && !(flags & O_APPEND))) return file;
        close_file(file);
    } else if (host_creates && !(flags & O_CREAT)) {
        long found = result_of(ASK_HOST(HOST_ACCESS, (uintptr_t)path, F_OK));
        if (found < 0) return found;
    }
    if (!host_creates) return open_in_mode(path, writes ? UPDATE : READ);
    if (!(flags & O_APPEND)) return open_in_mode(path, reads ? WRITE_READ : WRITE);
    long file = open_in_mode(path, reads ? APPEND_READ : APPEND);
    if (file >= 0 && flags & O_TRUNC) ASK_HOST(HOST_FTRUNCATE, file, 0, 0);
    return file;
}

static long transfer(HostCall call, long file, void *bytes, size_t size) {
    uintptr_t words[] = {file, (uintptr_t)bytes, size};
    Reply left = semihost(call, words, 0);
    // When nothing was moved, only r1 tells a failure from the end of a file.
    bool failed = (size_t)left.value == size && left.error > 0 && left.error < 4096;
    return failed ? -left.error : (long)size - left.value;
}

static long transfer_parts(HostCall call, long file, const struct iovec *parts, long count) {
    long total = 0;
    for (const struct iovec *part = parts; part < parts + count; part++) {
        if (!part->iov_len) continue;
        long moved = transfer(call, file, part->iov_base, part->iov_len);
        if (moved < 0) return total ? total : moved;
        total += moved;
        // A second read from a pipe could wait for ever.
        if ((size_t)moved < part->iov_len || call == HOST_READ) break;
    }
    return total;
}

static long seek(long file, int64_t offset, int64_t *position, long whence) {
    long base = whence == SEEK_SET ? 0 : result_of(ASK_HOST(whence == SEEK_CUR ? HOST_FTELL : HOST_FLEN, file));
    if (base < 0) return base;
    if (whence > SEEK_END || offset < -base) return -EINVAL;
    if (offset > LONG_MAX - base) return -EOVERFLOW;
    long result = result_of(ASK_HOST(HOST_SEEK, file, base + offset));
    if (result >= 0) *position = result;
    return result < 0 ? result : 0;
}

static long transfer_at(HostCall call, long file, void *bytes, size_t size, int64_t offset) {
    int64_t before = 0, ignored;
    long result = seek(file, 0, &before, SEEK_CUR);
    if (result < 0 || (result = seek(file, offset, &ignored, SEEK_SET)) < 0) return result;
    result = transfer(call, file, bytes, size);
    seek(file, before, &ignored, SEEK_SET);
    return result;
}

static long get_status(long file, const char *path, struct statx *status) {
    struct {
        uint64_t device, inode;
        uint32_t mode, links;
        uint64_t special_device;
        uint32_t size, padding, accessed, modified, changed, more_padding;
    } host = {0};
    long result = result_of(*path || file == AT_FDCWD ? ASK_HOST(HOST_STAT, (uintptr_t)path, (uintptr_t)&host)
                                                      : ASK_HOST(HOST_FSTAT, file, (uintptr_t)&host));
    *status = (struct statx){.stx_mask = STATX_BASIC_STATS,
                             .stx_blksize = 4096,
                             .stx_nlink = host.links,
                             .stx_mode = host.mode,
                             .stx_ino = host.inode,
                             .stx_size = host.size,
                             .stx_blocks = (host.size + 511ULL) / 512,
                             .stx_atime.tv_sec = host.accessed,
                             .stx_mtime.tv_sec = host.modified,
                             .stx_ctime.tv_sec = host.changed,
                             .stx_dev_major = major(host.device),
                             .stx_dev_minor = minor(host.device)};
    return result;
}

static long read_folder(long folder, struct dirent *entry) {
    struct {
        uint32_t inode;
        char name[NAME_MAX + 1];
    } host = {0};
    Reply reply = semihost(HOST_READDIR, (void *)folder, (uintptr_t)&host);
    if (!reply.value) return -reply.error;
    *entry = (struct dirent){.d_ino = host.inode, .d_reclen = sizeof *entry, .d_type = DT_UNKNOWN};
    memcpy(entry->d_name, host.name, sizeof host.name);
    return sizeof *entry;
}

static long path_call(long number, const char *path, const long *arguments) {
    const char *second = (const char *)arguments[3];
    switch (number) {
    case SYS_openat: return open_file(path, arguments[2]);
    case SYS_faccessat: return result_of(ASK_HOST(HOST_ACCESS, (uintptr_t)path, arguments[2]));
    case SYS_mkdirat: return result_of(semihost(HOST_MKDIR, path, arguments[2]));
    case SYS_statx: return get_status(arguments[0], path, (struct statx *)arguments[4]);
    case SYS_readlinkat: { // links cannot be seen, and realpath asks about each part of a path
        long found = result_of(ASK_HOST(HOST_ACCESS, (uintptr_t)path, F_OK));
        return found < 0 ? found : -EINVAL;
    }
    case SYS_renameat:
        if (arguments[2] != AT_FDCWD) return -ENOSYS;
        return result_of(ASK_HOST(HOST_RENAME, (uintptr_t)path, strlen(path), (uintptr_t)second, strlen(second)));
    default:
        return result_of(arguments[2] & AT_REMOVEDIR ? semihost(HOST_RMDIR, path, 0)
                                                     : ASK_HOST(HOST_REMOVE, (uintptr_t)path, strlen(path)));
    }
}

static int64_t join(long high, long low) { return (int64_t)((uint64_t)high << 32 | (uint32_t)low); }

long __file_call(long number, const long *arguments) {
    long file = arguments[0];
    void *pointer = (void *)arguments[1];
    switch (number) {
    case SYS_read: return transfer(HOST_READ, file, pointer, arguments[2]);
    case SYS_write: return transfer(HOST_WRITE, file, pointer, arguments[2]);
    case SYS_readv: return transfer_parts(HOST_READ, file, pointer, arguments[2]);
    case SYS_writev: return transfer_parts(HOST_WRITE, file, pointer, arguments[2]);
    case SYS_pread64: return transfer_at(HOST_READ, file, pointer, arguments[2], join(arguments[5], arguments[4]));
    case SYS_pwrite64: return transfer_at(HOST_WRITE, file, pointer, arguments[2], join(arguments[5], arguments[4]));
    case SYS_lseek: return seek(file, join(arguments[1], arguments[2]), (int64_t *)arguments[3], arguments[4]);
    case SYS_close: return close_file(file);
    case SYS_ftruncate: return result_of(ASK_HOST(HOST_FTRUNCATE, file, arguments[2], arguments[3]));
    case SYS_getdents64: return read_folder(file, pointer);
    case SYS_fsync: return 0;
    case SYS_fcntl: return arguments[1] == F_GETFD || arguments[1] == F_SETFD ? 0 : -EINVAL;
    case SYS_ioctl: return arguments[1] == TIOCGWINSZ && ASK_HOST(HOST_ISTTY, file).value == 1 ? 0 : -ENOTTY;
    case SYS_getcwd: {
        Reply reply = ASK_HOST(HOST_GETCWD, arguments[0], arguments[1]);
        return reply.value ? (long)strlen((char *)arguments[0]) + 1 : -reply.error;
    }
    case SYS_openat:
    case SYS_faccessat:
    case SYS_mkdirat:
    case SYS_statx:
    case SYS_readlinkat:
    case SYS_renameat:
    case SYS_unlinkat: {
        const char *path = pointer;
        bool is_in_other_folder = file != AT_FDCWD && *path && *path != '/';
        return is_in_other_folder ? -ENOSYS : path_call(number, path, arguments);
    }
    default: return -ENOSYS;
    }
}
