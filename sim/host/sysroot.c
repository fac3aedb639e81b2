#include "sim/host/sysroot.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool lies_in(const char *name, const char *folder) {
    const char *rest = after(name, folder);
    return rest && (!*rest || *rest == '/');
}

bool sysroot_open(Host *host, const char *folder, const char *start, Failure *failure) {
    Sysroot *sysroot = &host->sysroot;
    char name[PATH_MAX];
    sysroot->given = folder;
    sysroot->name = realpath(folder, NULL);
    if (!sysroot->name) return fail(failure, FAILURE_SIMULATOR, "sysroot %s: %s", folder, strerror(errno));
    if (!realpath(start, name) || !lies_in(name, sysroot->name)) return true;
    sysroot->writable = strdup(name);
    return sysroot->writable || fail(failure, FAILURE_SIMULATOR, "out of memory");
}

void sysroot_release(Sysroot *sysroot) {
    free(sysroot->name);
    free(sysroot->writable);
}

// A folder such as /tmp is there to be written, which the sysroot's cannot be.
static bool is_scratch_folder(const char *name) {
    struct stat status;
    return stat(name, &status) == 0 && S_ISDIR(status.st_mode) && status.st_mode & S_ISVTX;
}

// A link to an absolute path, which is how a dynamic loader is usually installed, stays inside the sysroot.
bool sysroot_find(const Sysroot *sysroot, const char *path, bool follow, char found[PATH_MAX]) {
    char target[PATH_MAX];
    for (int links = 0; links < MAX_LINKS; links++) {
        if (snprintf(found, PATH_MAX, "%s%s", sysroot->name, path) >= PATH_MAX) return false;
        ssize_t length = readlink(found, target, sizeof target - 1);
        if (length < 0) return errno == EINVAL && !is_scratch_folder(found);
        if (!follow || target[0] != '/') return true;
        target[length] = '\0';
        path = target;
    }
    return false;
}

// The file that a call acts on, or else the folder in which it would be made.
typedef struct Place {
    mode_t mode;         // or 0 if the file does not exist
    char name[PATH_MAX]; // empty if it cannot be told
} Place;

static void place_of_descriptor(int descriptor, Place *place) {
    struct stat status;
    place->mode = fstatat(descriptor, "", &status, AT_EMPTY_PATH) == 0 ? status.st_mode : 0;
    if (descriptor != AT_FDCWD)
        descriptor_name(descriptor, place->name);
    else if (!getcwd(place->name, PATH_MAX))
        *place->name = '\0';
}

static bool find_place(const HostPath *path, int flags, Place *place) {
    int found = open_path(path, O_PATH | flags, 0);
    if (found >= 0) place_of_descriptor(found, place), close(found);
    return found >= 0;
}

// Puts the target of a link that leads nowhere in the place of its name, since that is the file that would be made.
static bool follow_dangling_link(HostPath *path, char *last) {
    char target[PATH_MAX] = "";
    int link = open_path(path, O_PATH | O_NOFOLLOW, 0);
    if (link < 0) return false;
    bool is_link = readlinkat(link, "", target, sizeof target - 1) > 0;
    close(link);
    char *at = *target == '/' ? path->storage : last;
    return is_link && memccpy(at, target, '\0', path->storage + PATH_MAX - at);
}

static void locate(const HostPath *path, bool follow, Place *place) {
    *place->name = '\0', place->mode = 0;
    if (path->target >= 0 || !path->path || !*path->path) {
        place_of_descriptor(path->target >= 0 ? path->target : path->directory, place);
        return;
    }
    if (find_place(path, follow ? 0 : O_NOFOLLOW, place)) return;
    HostPath folder = {.directory = path->directory, .path = folder.storage, .resolve = path->resolve};
    snprintf(folder.storage, PATH_MAX - 1, "%s", path->path);
    for (char *end = strchr(folder.storage, '\0'); end > folder.storage + 1 && end[-1] == '/';) *--end = '\0';
    for (int links = 0; follow && links < MAX_LINKS && follow_dangling_link(&folder, basename(folder.storage));)
        links++;
    memcpy(basename(folder.storage), ".", 2);
    find_place(&folder, 0, place);
    place->mode = 0;
}

static bool is_protected(const Sysroot *sysroot, const Place *place, bool foreign) {
    if (!*place->name) return foreign;
    return lies_in(place->name, sysroot->name) &&
           (foreign || !sysroot->writable || !lies_in(place->name, sysroot->writable));
}

typedef enum Change {
    CHANGE_NOTHING,
    CHANGE_FILE,
    CHANGE_CONTENT,
    CHANGE_CREATE,
    CHANGE_CREATE_OR_CONTENT,
    CHANGE_MOVE
} Change;

static Change change_by_open(long flags) {
    bool writes = flags & (O_ACCMODE | O_TRUNC);
    if (flags & O_PATH) return CHANGE_NOTHING;
    if (!(flags & O_CREAT)) return writes ? CHANGE_CONTENT : CHANGE_NOTHING;
    return writes && !(flags & O_EXCL) ? CHANGE_CREATE_OR_CONTENT : CHANGE_CREATE;
}

// What the call does to its first or second path. A new link could be used to change its file.
static Change change_by(long call, const long *raw, unsigned index) {
    switch (call) {
    case HOST_OPEN: return change_by_open(raw[2]);
    case SYS_faccessat:
    case SYS_faccessat2: return raw[2] & W_OK ? CHANGE_CONTENT : CHANGE_NOTHING;
    case SYS_fchmodat:
    case SYS_fchownat:
    case SYS_utimensat:
    case SYS_unlinkat: return CHANGE_FILE;
    case SYS_mkdirat:
    case SYS_mknodat:
    case SYS_symlinkat: return CHANGE_CREATE;
    case SYS_linkat: return index ? CHANGE_CREATE : CHANGE_FILE;
    case SYS_renameat:
    case SYS_renameat2: return CHANGE_MOVE;
    default: return CHANGE_NOTHING;
    }
}

static bool path_would_change(const Sysroot *sysroot, const HostPath *path, bool follow, Change change) {
    if (change == CHANGE_NOTHING) return false;
    Place place;
    locate(path, follow, &place);
    bool is_stored = S_ISREG(place.mode) || S_ISDIR(place.mode); // writing to a device or a FIFO changes no file
    if (change == CHANGE_MOVE && place.mode && *place.name && lies_in(sysroot->name, place.name)) return true;
    bool changes = change == CHANGE_FILE      ? place.mode
                   : change == CHANGE_CONTENT ? is_stored
                   : change == CHANGE_CREATE  ? !place.mode
                                              : change == CHANGE_MOVE || !place.mode || is_stored;
    return changes && is_protected(sysroot, &place, path->foreign);
}

static bool would_change(const Sysroot *sysroot, long call, const HostArg *args, const long *raw, const HostPath *paths,
                         bool foreign) {
    if (call == SYS_fchmod || call == SYS_fchown || call == HOST_TRUNCATE) {
        Place place;
        place_of_descriptor((int)raw[0], &place);
        return is_protected(sysroot, &place, foreign);
    }
    for (unsigned i = 0, index = 0; i < HOST_MAX_ARGS; i++) {
        if (args[i].kind != HOST_ARG_PATH && args[i].kind != HOST_ARG_ENTRY) continue;
        if (path_would_change(sysroot, &paths[index], args[i].kind == HOST_ARG_PATH, change_by(call, raw, index)))
            return true;
        index++;
    }
    return false;
}

int sysroot_vet(Host *host, long call, const HostArg *args, const long *raw, const HostPath *paths, bool foreign) {
    if (!host->sysroot.name[1] || !would_change(&host->sysroot, call, args, raw, paths, foreign))
        return 0; // "/" lends nothing
    if (call != SYS_faccessat && call != SYS_faccessat2) host_notice(host, "the program may not change the sysroot");
    return -EROFS;
}
