// The semihosting calls on names, attributes and directories.
#include "sim/standalone/semihosting.h"

#include "sim/standalone/options.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define UP_TO_NUL UINT32_MAX

typedef struct Name {
    char text[PATH_MAX];
} Name;

static HostArg path_of(const Name *name) { return arg_path(AT_FDCWD, name->text, true); }
static HostArg entry_of(const Name *name) { return arg_path(AT_FDCWD, name->text, false); }

static int64_t check_access(Request *request, const Name *name, uint32_t mode) {
    return host_call(request->host, SYS_faccessat, path_of(name), arg_number(mode));
}

static int64_t read_name(Request *request, uint32_t address, uint32_t length, Name *name) {
    return request_text(request, address, length, name->text, sizeof name->text);
}

// For calls that change no file. One that does not exist may be found in the search directory.
static int64_t find_name(Request *request, uint32_t address, uint32_t length, Name *name) {
    const char *directory = standalone_options(request->machine)->search_directory;
    Name other;
    OR_FAIL(read_name(request, address, length, name));
    if (directory && *name->text && check_access(request, name, F_OK) == -ENOENT &&
        snprintf(other.text, PATH_MAX, "%s/%s", directory, name->text) < PATH_MAX &&
        check_access(request, &other, F_OK) == 0)
        *name = other;
    return 0;
}

static int64_t duplicate(Request *request, int file) {
    return host_call(request->host, HOST_DUPLICATE, arg_descriptor(file), arg_number(STDERR_FILENO + 1));
}

// A standard stream that was closed when the run began keeps its number, since the guest cannot close those.
static int64_t above_streams(Request *request, int64_t file) {
    if (file < 0 || file > STDERR_FILENO) return file;
    int64_t moved = duplicate(request, (int)file);
    host_call(request->host, HOST_CLOSE, arg_number(file));
    return moved;
}

static int64_t open_name(Request *request, const Name *name, int flags) {
    return above_streams(request, host_call(request->host, HOST_OPEN, path_of(name), arg_number(flags),
                                            arg_number(0644), arg_number(true)));
}

// Arm's magic number, and bits for call 0x20 and for a standard error of its own.
static int64_t open_features(Request *request) {
    static const char features[5] = {'S', 'H', 'F', 'B', 3};
    return above_streams(request, host_call(request->host, HOST_TEXT_FILE, arg_in(features, sizeof features)));
}

int64_t semihost_open(Request *request) {
    // Up to 11, modes come in pairs for text and binary.
    static const int modes[] = {
        [0 ... 1] = O_RDONLY,
        [2 ... 3] = O_RDWR,
        [4 ... 5] = O_WRONLY | O_CREAT | O_TRUNC,
        [6 ... 7] = O_RDWR | O_CREAT | O_TRUNC,
        [8 ... 9] = O_WRONLY | O_CREAT | O_APPEND,
        [10 ... 11] = O_RDWR | O_CREAT | O_APPEND,
        [12] = O_RDWR | O_CREAT,
        [13] = O_RDWR | O_CREAT | O_EXCL,
    };
    Name name;
    if (request->arg[1] >= sizeof modes / sizeof *modes) return -EINVAL;
    int flags = modes[request->arg[1]];
    OR_FAIL((flags == O_RDONLY ? find_name : read_name)(request, request->arg[0], request->arg[2], &name));
    if (!strcmp(name.text, ":tt"))
        return duplicate(request, flags & O_APPEND ? STDERR_FILENO : flags & O_CREAT ? STDOUT_FILENO : STDIN_FILENO);
    if (!strcmp(name.text, ":semihosting-features")) return flags == O_RDONLY ? open_features(request) : -EACCES;
    return open_name(request, &name, flags);
}

int64_t semihost_remove(Request *request) {
    Name name;
    OR_FAIL(read_name(request, request->arg[0], request->arg[1], &name));
    int64_t result = host_call(request->host, SYS_unlinkat, entry_of(&name), arg_number(0));
    return result == -EISDIR ? host_call(request->host, SYS_unlinkat, entry_of(&name), arg_number(AT_REMOVEDIR))
                             : result;
}

int64_t semihost_rename(Request *request) {
    Name old, new;
    OR_FAIL(read_name(request, request->arg[0], request->arg[1], &old));
    OR_FAIL(read_name(request, request->arg[2], request->arg[3], &new));
    return host_call(request->host, SYS_renameat2, entry_of(&old), entry_of(&new), arg_number(0));
}

int64_t semihost_access(Request *request) {
    Name name;
    OR_FAIL(find_name(request, request->arg[0], UP_TO_NUL, &name));
    return check_access(request, &name, request->arg[1]);
}

// The name is in the working directory, where no other user can take it first. The process id keeps parallel runs
// apart.
int64_t semihost_tmpnam(Request *request) {
    char name[64];
    int process =
        request->machine->options.deterministic ? 0 : (int)host_call(request->host, SYS_getpid, arg_number(0));
    uint32_t size = snprintf(name, sizeof name, "hexsim-%d-%02x.tmp", process, (uint8_t)request->arg[1]) + 1;
    return size > request->arg[2] ? -ERANGE : request_write(request, request->arg[0], name, size);
}

int64_t semihost_getcwd(Request *request) {
    Name name;
    int64_t size = host_call(request->host, HOST_GET_DIRECTORY, arg_filled(name.text, sizeof name.text));
    OR_FAIL(size);
    if (size > request->arg[1]) return -ERANGE;
    OR_FAIL(request_write(request, request->arg[0], name.text, size));
    return request->arg[0];
}

static int64_t write_status(Request *request, const struct stat *status) {
    struct {
        uint64_t device, inode;
        uint32_t mode, links;
        uint64_t special_device;
        uint32_t size, padding, accessed, modified, changed, more_padding;
    } guest = {status->st_dev,
               status->st_ino,
               status->st_mode,
               status->st_nlink,
               status->st_rdev,
               status->st_size,
               0,
               status->st_atime,
               status->st_mtime,
               status->st_ctime,
               0};
    return status->st_size > UINT32_MAX ? -EOVERFLOW : request_write(request, request->arg[1], &guest, sizeof guest);
}

static int64_t status_of_file(Request *request, struct stat *status) {
    return host_call(request->host, SYS_fstat, arg_descriptor((int)request->arg[0]), arg_out(status, sizeof *status));
}

int64_t semihost_stat(Request *request) {
    Name name;
    struct stat status = {0};
    OR_FAIL(find_name(request, request->arg[0], UP_TO_NUL, &name));
    OR_FAIL(host_call(request->host, SYS_newfstatat, path_of(&name), arg_out(&status, sizeof status), arg_number(0)));
    return write_status(request, &status);
}

int64_t semihost_fstat(Request *request) {
    struct stat status = {0};
    OR_FAIL(status_of_file(request, &status));
    return write_status(request, &status);
}

int64_t semihost_flen(Request *request) {
    struct stat status = {0};
    OR_FAIL(status_of_file(request, &status));
    return status.st_size > INT32_MAX ? -EOVERFLOW : status.st_size;
}

int64_t semihost_mkdir(Request *request) {
    Name name;
    OR_FAIL(read_name(request, request->arg[0], UP_TO_NUL, &name));
    return host_call(request->host, SYS_mkdirat, entry_of(&name), arg_number(request->arg[1]));
}

int64_t semihost_rmdir(Request *request) {
    Name name;
    OR_FAIL(read_name(request, request->arg[0], UP_TO_NUL, &name));
    return host_call(request->host, SYS_unlinkat, entry_of(&name), arg_number(AT_REMOVEDIR));
}

// A directory's handle is its descriptor.
int64_t semihost_opendir(Request *request) {
    Name name;
    OR_FAIL(find_name(request, request->arg[0], UP_TO_NUL, &name));
    return open_name(request, &name, O_RDONLY | O_DIRECTORY);
}

int64_t semihost_closedir(Request *request) {
    return request->arg[0] <= STDERR_FILENO ? -EBADF : semihost_close(request);
}

int64_t semihost_readdir(Request *request) {
    struct {
        uint32_t inode;
        char name[NAME_MAX + 1];
    } guest = {0};
    struct dirent64 entry = {0};
    HostArg directory = arg_descriptor((int)request->arg[0]);
    OR_FAIL(
        request_write(request, request->arg[1], &guest, sizeof guest)); // a TLB miss must come before an entry is taken
    int64_t size =
        host_call(request->host, SYS_getdents64, directory, arg_filled(&entry, sizeof entry), arg_number(sizeof entry));
    if (size <= 0) return size;
    // The host gives as many entries as fit, so go back to the second.
    OR_FAIL(host_call(request->host, SYS_lseek, directory, arg_number(entry.d_off), arg_number(SEEK_SET)));
    guest.inode = entry.d_ino;
    memcpy(guest.name, entry.d_name, strnlen(entry.d_name, NAME_MAX));
    OR_FAIL(request_write(request, request->arg[1], &guest, sizeof guest));
    return request->arg[1];
}
