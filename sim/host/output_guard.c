#include "sim/host/output_guard.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 }; // as in Linux

// An ordinary file; or, where there is none yet, the folder and the name that it would get.
typedef struct FileId {
    dev_t device;
    ino_t inode;
    char name[NAME_MAX + 1]; // empty if the file exists
} FileId;

// Writing to a link that leads nowhere makes its target. Gives the last name in `place`, or NULL.
static char *follow_links(const char *path, char place[static 2 * PATH_MAX]) {
    if (snprintf(place, PATH_MAX, "%s%s", *path == '/' ? "" : "./", path) >= PATH_MAX) return NULL;
    for (int links = 0; links < MAX_LINKS; links++) {
        char target[PATH_MAX], *name = strrchr(place, '/') + 1;
        ssize_t length = readlink(place, target, sizeof target - 1); // fails once `place` is longer than a path
        if (length <= 0) return name;
        *(char *)mempcpy(*target == '/' ? place : name, target, length) = '\0';
    }
    return NULL;
}

// False for what cannot be overwritten, such as a device, a pipe or a path into no folder.
static bool identify(const char *path, FileId *id) {
    struct stat status;
    *id = (FileId){0};
    if (stat(path, &status) != 0) {
        char place[2 * PATH_MAX], *name = follow_links(path, place);
        if (!name || !*name || strlen(name) > NAME_MAX) return false;
        stpcpy(id->name, name);
        *name = '\0';
        if (stat(place, &status) != 0) return false;
    } else if (!S_ISREG(status.st_mode)) {
        return false;
    }
    id->device = status.st_dev;
    id->inode = status.st_ino;
    return true;
}

static bool leads_to(const char *path, const FileId *file) {
    FileId id;
    return path && identify(path, &id) && id.device == file->device && id.inode == file->inode &&
           !strcmp(id.name, file->name);
}

static bool is_open_as(int descriptor, dev_t device, ino_t inode) {
    struct stat status;
    return fstat(descriptor, &status) == 0 && status.st_dev == device && status.st_ino == inode;
}

int standard_stream_at(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0) return -1;
    for (int number = STDOUT_FILENO; number <= STDERR_FILENO; number++)
        if (is_open_as(number, file.st_dev, file.st_ino)) return number;
    return -1;
}

// A core file is itself an output.
static bool is_elf(const char *path) {
    Elf32_Ehdr header = {0};
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0) return false;
    bool found = pread(descriptor, &header, sizeof header, 0) >= SELFMAG && !memcmp(header.e_ident, ELFMAG, SELFMAG) &&
                 (header.e_type != ET_CORE || header.e_machine != EM_QDSP6);
    close(descriptor);
    return found;
}

static bool guest_finds(const char *name, const Inputs *inputs, const FileId *file) {
    for (int i = 0; i < INPUT_FOLDERS; i++) {
        char path[PATH_MAX];
        if (inputs->folders[i] && snprintf(path, sizeof path, "%s/%s", inputs->folders[i], name) < PATH_MAX &&
            leads_to(path, file))
            return true;
    }
    return leads_to(name, file);
}

// As in FILE, -iFILE, --in=FILE, if=FILE, @FILE and FILE,FILE.
static bool argument_names(const char *word, const Inputs *inputs, const FileId *file) {
    static const char separators[] = "=@,:";
    if (word[0] == '-' && word[1] && word[1] != '-' && guest_finds(word + 2, inputs, file)) return true;
    for (const char *part = word;; part++) {
        char name[PATH_MAX];
        size_t length = strcspn(part, separators);
        if (guest_finds(part, inputs, file)) return true;
        if (!part[length]) return false;
        snprintf(name, sizeof name, "%.*s", (int)length, part);
        if (guest_finds(name, inputs, file)) return true;
        part += length;
    }
}

// What the file is to the run, or NULL if it may be written.
static const char *role_of(const char *path, const FileId *file, const Inputs *inputs) {
    bool exists = !*file->name;
    if (leads_to(inputs->program, file)) return "the program";
    if (exists && is_elf(path)) return "an ELF file; was the output's name left out?";
    if (exists && is_open_as(STDIN_FILENO, file->device, file->inode)) return "standard input";
    for (int i = 0; i < INPUT_FILES; i++)
        if (leads_to(inputs->files[i], file)) return "an input of this run";
    for (char *const *word = inputs->arguments; word && *word; word++)
        if (argument_names(*word, inputs, file)) return "one of the arguments";
    return NULL;
}

bool outputs_are_safe(const char *const *paths, size_t count, const Inputs *inputs, Failure *failure) {
    for (size_t i = 0; i < count; i++) {
        FileId file;
        if (!paths[i] || standard_stream_at(paths[i]) >= 0 || !identify(paths[i], &file)) continue;
        const char *role = role_of(paths[i], &file, inputs ?: &(Inputs){0});
        if (role) return fail(failure, FAILURE_SIMULATOR, "will not write over %s, which is %s", paths[i], role);
        for (size_t other = 0; other < i; other++)
            if (leads_to(paths[other], &file))
                return fail(failure, FAILURE_SIMULATOR, "%s is named for two reports", paths[i]);
    }
    return true;
}
