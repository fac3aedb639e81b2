#include "sim/host/procfs.h"

#include "sim/host/descriptors.h"

#include <ctype.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

static bool is_in_procfs(int descriptor) {
    struct statfs system;
    return fstatfs(descriptor, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

// Of any process, since the guest's parent and children are simulators too.
bool procfs_shows_memory(int descriptor) {
    static const char *const views[] = {"mem", "environ", "pagemap", "kcore"};
    char name[PATH_MAX];
    if (!is_in_procfs(descriptor)) return false;
    if (!descriptor_name(descriptor, name)) return true;
    for (size_t i = 0; i < sizeof views / sizeof *views; i++)
        if (!strcmp(basename(name), views[i])) return true;
    return false;
}

typedef enum Folder {
    FOLDER_ORDINARY, // its links are text
    FOLDER_OWN_PROCESS,
    FOLDER_OWN_DESCRIPTORS,
    FOLDER_OTHER_MAGIC, // its links lead straight to what some process holds
} Folder;

static Folder magic_folder(int descriptor) {
    char name[PATH_MAX], self[16] = "";
    if (!descriptor_name(descriptor, name) || readlink("/proc/self", self, sizeof self - 1) < 0)
        return FOLDER_OTHER_MAGIC;
    const char *rest = after(after(name, "/proc/") ?: "", self), *thread = rest ? after(rest, "/task/") : NULL;
    if (thread) rest = strchrnul(thread, '/');
    if (rest && !*rest) return FOLDER_OWN_PROCESS;
    return rest && !strcmp(rest, "/fd") ? FOLDER_OWN_DESCRIPTORS : FOLDER_OTHER_MAGIC;
}

static Folder folder_at(int directory, const char *path, int length) {
    enum { ROOT_INODE = 1 };
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%.*s.", length, path);
    int descriptor = openat(directory, name, O_PATH | O_CLOEXEC);
    if (descriptor < 0) return FOLDER_ORDINARY;
    struct stat status;
    bool magic = is_in_procfs(descriptor) && fstat(descriptor, &status) == 0 && status.st_ino != ROOT_INODE;
    Folder folder = magic ? magic_folder(descriptor) : FOLDER_ORDINARY;
    close(descriptor);
    return folder;
}

// The host's descriptor for what the link means to the guest, or -errno.
static int guests_own(const Host *host, Folder folder, const char *name) {
    char *end;
    if (folder == FOLDER_OWN_DESCRIPTORS) {
        const Descriptor *descriptor = descriptor_find(host, strtol(name, &end, 10));
        return descriptor && !*end ? descriptor->host : -ENOENT;
    }
    if (folder != FOLDER_OWN_PROCESS) return -EACCES;
    if (!strcmp(name, "exe") && host->program >= 0) return host->program;
    return strcmp(name, "cwd") ? -EACCES : host->directory;
}

// A path that is being followed by hand. Up to `checked`, it has no links.
typedef struct Walk {
    int directory;
    char path[PATH_MAX];
    size_t checked;
} Walk;

// Puts a link's target in the place of its name, which lies from `start` to `checked`.
static bool splice_link(Walk *walk, size_t start, const char *target) {
    size_t kept = *target == '/' ? 0 : start, length = strlen(target), rest = strlen(walk->path + walk->checked) + 1;
    if (kept + length + rest > sizeof walk->path) return false;
    memmove(walk->path + kept + length, walk->path + walk->checked, rest);
    memcpy(walk->path + kept, target, length);
    walk->checked = kept;
    return true;
}

// The walk only looks for magic links. A path that has none is left as it is, for the kernel to judge.
int procfs_redirect(const Host *host, HostPath *path, bool follow) {
    Walk walk = {.directory = path->directory};
    snprintf(walk.path, sizeof walk.path, "%s", path->path);
    bool redirected = false;
    for (int links = 0; links < MAX_LINKS;) {
        size_t start = walk.checked + strspn(walk.path + walk.checked, "/");
        if (!walk.path[start]) break;
        walk.checked = start + strcspn(walk.path + start, "/");
        char link[PATH_MAX], target[PATH_MAX];
        *(char *)mempcpy(link, walk.path, walk.checked) = '\0';
        const char *name = link + start;
        ssize_t length = readlinkat(walk.directory, link, target, sizeof target - 1);
        if (length < 0 && !isdigit((unsigned char)*name)) continue; // a number may be a descriptor of the guest alone
        Folder folder = folder_at(walk.directory, link, (int)start);
        if (length < 0 && folder != FOLDER_OWN_DESCRIPTORS) continue;
        links++;
        bool last = !walk.path[walk.checked], is_root = folder == FOLDER_OWN_PROCESS && !strcmp(name, "root");
        int own = guests_own(host, folder, name);
        if (own == -EACCES && last && !follow) break;
        if (folder == FOLDER_ORDINARY || is_root) {
            target[length] = '\0';
            if (!splice_link(&walk, start, target)) break;
            if (!is_root) continue;
        } else if (own < 0 && own != AT_FDCWD) {
            return own;
        } else if (last) {
            path_aim(path, own);
            return 1;
        } else {
            walk.directory = own;
            splice_link(&walk, 0, ".");
        }
        redirected = true;
        path->directory = walk.directory;
        path->path = memcpy(path->storage, walk.path, sizeof walk.path);
    }
    return redirected;
}
