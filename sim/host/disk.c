#include "sim/host/disk.h"

#include "sim/host/descriptors.h"
#include "sim/host/paths.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum { NAME_BYTES = 4096, MAX_UNLINKED = 1024 };

// A file that has no name, such as a memfd, takes room until the last process has closed and unmapped it.
typedef struct Unlinked {
    dev_t device;
    ino_t inode;
    int64_t size;
    bool in_use;
} Unlinked;

// In memory that forked processes share.
struct Disk {
    int64_t limit, used; // removing a file that was there before the run can take `used` below 0
    _Atomic int passing; // messages that carry descriptors, whose files no process shows
    unsigned unlinked_count;
    Unlinked unlinked[MAX_UNLINKED];
};

Disk *disk_create(uint64_t limit) {
    Disk *disk = mmap(NULL, sizeof *disk, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (disk == MAP_FAILED) return NULL;
    disk->limit = (int64_t)MIN(limit, INT64_MAX / 2);
    return disk;
}

void disk_destroy(Disk *disk) {
    if (disk) munmap(disk, sizeof *disk);
}

void disk_note_passing(Disk *disk, int messages) {
    if (disk) disk->passing += messages;
}

static Unlinked *find_unlinked(Disk *disk, const struct stat *status) {
    for (Unlinked *file = disk->unlinked; file < disk->unlinked + disk->unlinked_count; file++)
        if (file->inode == status->st_ino && file->device == status->st_dev) return file;
    return NULL;
}

static void mark_open_files(Disk *disk, pid_t process) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/fd", process);
    DIR *folder = opendir(path);
    if (!folder) return;
    int descriptor = dirfd(folder);
    for (const struct dirent *entry; descriptor >= 0 && (entry = readdir(folder));) {
        struct stat status;
        if (fstatat(descriptor, entry->d_name, &status, 0) != 0 || status.st_nlink) continue;
        Unlinked *file = find_unlinked(disk, &status);
        if (file) file->in_use = true;
    }
    closedir(folder);
}

// By the inode alone, since some file systems show another device here than in stat.
static void mark_mapped_files(Disk *disk, pid_t process) {
    char line[2 * PATH_MAX], inode[24];
    snprintf(line, sizeof line, "/proc/%d/maps", process);
    FILE *maps = fopen(line, "re");
    if (!maps) return;
    while (fgets(line, sizeof line, maps)) {
        if (!strstr(line, " (deleted)") || sscanf(line, "%*s %*s %*s %*s %23s", inode) != 1) continue;
        ino_t number = strtoull(inode, NULL, 10);
        for (unsigned i = 0; i < disk->unlinked_count; i++)
            disk->unlinked[i].in_use |= disk->unlinked[i].inode == number;
    }
    fclose(maps);
}

// Nothing announces the end of such a file, so they are looked for when room is needed.
static void collect_unlinked(const Host *host) {
    Disk *disk = host->disk;
    const ProcessTable *table = &host->processes;
    if (disk->passing > 0) return;
    for (unsigned i = 0; i < disk->unlinked_count; i++) disk->unlinked[i].in_use = false;
    for (unsigned i = 0; disk->unlinked_count && i < (table->members ? table->size : 1); i++) {
        pid_t process = table->members ? (pid_t)table->members[i] : getpid();
        if (process > 0) mark_open_files(disk, process), mark_mapped_files(disk, process);
    }
    for (unsigned i = disk->unlinked_count; i-- > 0;) {
        if (disk->unlinked[i].in_use) continue;
        disk->used -= disk->unlinked[i].size;
        disk->unlinked[i] = disk->unlinked[--disk->unlinked_count];
    }
}

// Whatever its record holds beyond `recorded` was of an earlier file with that inode. Without a record, it counts for
// ever.
static void note_unlinked(const Host *host, const struct stat *status, int64_t recorded) {
    Disk *disk = host->disk;
    Unlinked *file = find_unlinked(disk, status);
    if (file) disk->used -= file->size - recorded;
    if (!file && !status->st_size) return;
    if (!file && disk->unlinked_count == MAX_UNLINKED) collect_unlinked(host);
    if (!file && disk->unlinked_count < MAX_UNLINKED) file = &disk->unlinked[disk->unlinked_count++];
    if (file) *file = (Unlinked){status->st_dev, status->st_ino, status->st_size, true};
}

static bool resizes(DiskChange *change, long file) {
    change->file = (int)file;
    if (fstat(change->file, &change->before) == 0 && S_ISREG(change->before.st_mode)) change->kind = DISK_RESIZES;
    return change->kind == DISK_RESIZES;
}

static void reach(DiskChange *change, int64_t start, int64_t count) {
    uint64_t end = (uint64_t)start + (uint64_t)count, size = change->before.st_size;
    if (start >= 0 && count > 0 && end > size) change->growth = end - size;
}

static void plan_write(DiskChange *change, long file, const void *position, int64_t count) {
    if (!resizes(change, file)) return;
    int64_t start = position ? 0 : lseek(change->file, 0, SEEK_CUR);
    if (position) memcpy(&start, position, sizeof start);
    reach(change, fcntl(change->file, F_GETFL) & O_APPEND ? change->before.st_size : start, count);
}

// Programs ask to copy far more than there is.
static void plan_copy(DiskChange *change, const HostArg *args, const long *raw) {
    struct stat source;
    int64_t start = lseek((int)raw[0], 0, SEEK_CUR);
    if (args[1].data) memcpy(&start, args[1].data, sizeof start);
    if (start >= 0 && fstat((int)raw[0], &source) == 0)
        plan_write(change, raw[2], args[3].data, MIN(raw[4], source.st_size - start));
}

static void plan_allocation(DiskChange *change, const long *raw) {
    if (!resizes(change, raw[0]) || raw[1] & (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_COLLAPSE_RANGE)) return;
    reach(change, raw[1] & FALLOC_FL_INSERT_RANGE ? change->before.st_size : raw[2], raw[3]);
    if (raw[1] & FALLOC_FL_KEEP_SIZE) change->growth = change->hidden = MIN(change->growth, (uint64_t)raw[3]);
}

static void plan_open(DiskChange *change, const HostPath *path, long flags) {
    if (flags & O_PATH || !(flags & (O_CREAT | O_TRUNC))) return;
    if (!path_status(path, true, &change->before))
        change->kind = flags & O_CREAT ? DISK_ADDS_NAME : DISK_UNTOUCHED;
    else if (flags & O_TRUNC && S_ISREG(change->before.st_mode))
        change->kind = DISK_EMPTIES;
}

static void plan_removal(DiskChange *change, const HostPath *path) {
    if (path_status(path, false, &change->before)) change->kind = DISK_REMOVES_NAME;
}

static void plan_rename(DiskChange *change, const HostPath *paths) {
    struct stat source;
    plan_removal(change, &paths[1]);
    if (!path_status(paths, false, &source) || source.st_ino == change->before.st_ino) change->kind = DISK_UNTOUCHED;
}

static void plan(const Host *host, long call, const HostArg *args, const long *raw, const HostPath *paths,
                 DiskChange *change) {
    const Descriptor *written = call == HOST_WRITE ? descriptor_find(host, raw[0]) : NULL;
    if (written) plan_write(change, written->host, NULL, args[1].number);
    switch (call) {
    case SYS_pwrite64: plan_write(change, raw[0], &raw[3], raw[2]); break;
    case SYS_copy_file_range: plan_copy(change, args, raw); break;
    case SYS_fallocate: plan_allocation(change, raw); break;
    case SYS_ftruncate:
    case HOST_TRUNCATE:
        if (resizes(change, raw[0])) reach(change, 0, raw[1]);
        break;
    case HOST_OPEN: plan_open(change, paths, raw[2]); break;
    case SYS_mkdirat:
    case SYS_mknodat:
    case SYS_symlinkat:
        change->kind = path_status(paths, false, &change->before) ? DISK_UNTOUCHED : DISK_ADDS_NAME;
        break;
    case SYS_linkat: change->kind = DISK_LINKS, change->link = &paths[1]; break;
    case SYS_unlinkat: plan_removal(change, paths); break;
    case SYS_renameat:
    case SYS_renameat2:
        if (call == SYS_renameat || !(raw[4] & RENAME_EXCHANGE)) plan_rename(change, paths);
        break;
    default: break;
    }
    if (change->kind == DISK_ADDS_NAME || change->kind == DISK_LINKS) change->growth = NAME_BYTES;
}

static bool has_room(const Disk *disk, uint64_t bytes) { return bytes <= (uint64_t)MAX(disk->limit - disk->used, 0); }

int disk_begin(Host *host, long call, const HostArg *args, const long *raw, const HostPath *paths, DiskChange *change) {
    *change = (DiskChange){0};
    plan(host, call, args, raw, paths, change);
    if (change->kind == DISK_UNTOUCHED) return 0;
    if (host->disk_lock.shared) { // another process may have changed the file before the lock was ours
        run_lock_take(&host->disk_lock);
        *change = (DiskChange){0};
        plan(host, call, args, raw, paths, change);
    }
    if (!has_room(host->disk, change->growth)) collect_unlinked(host);
    if (has_room(host->disk, change->growth)) return 0;
    host_notice(
        host,
        "the program asks for more than the limit of %.10g MiB of disk space; to allow more, add: --max-disk=SIZE",
        (double)host->disk->limit / (1 << 20));
    return -ENOSPC;
}

static void settle_size(const Host *host, int file, const struct stat *before) {
    struct stat after;
    if (fstat(file, &after) != 0) return;
    host->disk->used += after.st_size - before->st_size;
    if (!after.st_nlink) note_unlinked(host, &after, before->st_size);
}

// A file that was made with O_TMPFILE may gain its first name.
static void settle_link(Disk *disk, const HostPath *link) {
    struct stat status;
    Unlinked *file = path_status(link, false, &status) && status.st_nlink == 1 ? find_unlinked(disk, &status) : NULL;
    if (file) *file = disk->unlinked[--disk->unlinked_count];
}

void disk_end(Host *host, const DiskChange *change, int64_t result) {
    Disk *disk = host->disk;
    const struct stat *before = &change->before;
    if (change->kind == DISK_RESIZES) settle_size(host, change->file, before); // a call that fails may have begun
    switch (result < 0 ? DISK_UNTOUCHED : change->kind) {
    case DISK_UNTOUCHED: break;
    case DISK_RESIZES: disk->used += (int64_t)change->hidden; break;
    case DISK_EMPTIES: settle_size(host, host->descriptors[result].host, before); break;
    case DISK_LINKS: settle_link(disk, change->link), disk->used += NAME_BYTES; break;
    case DISK_ADDS_NAME: disk->used += NAME_BYTES; break;
    case DISK_REMOVES_NAME:
        disk->used -= NAME_BYTES;
        if (S_ISREG(before->st_mode) && before->st_nlink == 1) note_unlinked(host, before, 0);
    }
    run_lock_leave(&host->disk_lock);
}
