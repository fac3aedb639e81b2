#include "sim/linux/proc_files.h"

#include "sim/linux/proc_texts.h"
#include "sim/linux/syscalls.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>

typedef struct Entry {
    const char *name;
    ProcText *text; // or NULL for a folder
} Entry;

// A descriptor's label has one of these, and above it the id of the thread.
enum { THREAD_FOLDER = 1, THREAD_LIST, DESCRIPTOR_LIST, THREAD_NAME, LABEL_SHIFT = 8 };

static const Entry entries[] = {
    [THREAD_FOLDER] = {"", NULL},
    [THREAD_LIST] = {"task", NULL},
    [DESCRIPTOR_LIST] = {"fd", NULL},
    [THREAD_NAME] = {"comm", proc_comm},
    {"auxv", proc_auxv},
    {"cmdline", proc_cmdline},
    {"environ", proc_environ},
    {"limits", proc_limits},
    {"maps", proc_maps},
    {"personality", proc_personality},
    {"smaps", proc_smaps},
    {"stat", proc_stat},
    {"statm", proc_statm},
    {"status", proc_status},
};

static unsigned entry_named(const char *name) {
    for (unsigned i = THREAD_LIST; i < sizeof entries / sizeof *entries; i++)
        if (!strcmp(entries[i].name, name)) return i;
    return 0;
}

static int32_t id_in(const char *word) {
    char *end;
    long id = isdigit((unsigned char)*word) ? strtol(word, &end, 10) : 0;
    return id > 0 && id <= INT32_MAX && (!*end || *end == '/') ? (int32_t)id : 0;
}

static int32_t host_id_of(const Machine *machine) { return process_id_to_host(machine, process_of(machine)->id); }

static int64_t label_of(Call *call, int descriptor) {
    if (!call->process->has_proc_files || descriptor < 0) return 0;
    int64_t label = host_call(call->host, HOST_LABEL, arg_descriptor(descriptor), arg_number(-1));
    return label < 0 ? 0 : label;
}

// False if it cannot be one of ours, which most relative names show without a call to the host.
static bool make_absolute(Call *call, const char *name, char path[2 * PATH_MAX]) {
    int directory = call_int(call, 0);
    int64_t label = *name == '/' ? 0 : label_of(call, directory);
    int32_t id = (int32_t)(label >> LABEL_SHIFT);
    memset(path, 0, PATH_MAX);
    if ((uint8_t)label == THREAD_FOLDER || (uint8_t)label == THREAD_LIST)
        sprintf(path, "/proc/self/task/%.0d", (uint8_t)label == THREAD_LIST ? 0 : id); // 0 has no digits
    else if (*name != '/' && !entry_named(basename(name)))
        return false;
    else if (*name != '/' && directory == AT_FDCWD)
        host_call(call->host, HOST_GET_DIRECTORY, arg_filled(path, PATH_MAX - 1));
    else if (*name != '/')
        host_call(call->host, SYS_readlinkat, arg_path(AT_FDCWD, descriptor_path(directory).text, false),
                  arg_filled(path, PATH_MAX - 1), arg_number(PATH_MAX - 1));
    if (*name != '/' && *path != '/') return false;
    stpcpy(stpcpy(path + strlen(path), "/"), name);
    return true;
}

enum { MAX_WORDS = 6 };

// Gives the number of the path's parts, or 0 if there are too many.
static unsigned split(char *path, const char *words[MAX_WORDS]) {
    unsigned count = 0;
    for (char *rest, *word = strtok_r(path, "/", &rest); word; word = strtok_r(NULL, "/", &rest)) {
        if (count == MAX_WORDS) return 0;
        if (!strcmp(word, ".."))
            count -= count > 0;
        else if (strcmp(word, ".") != 0)
            words[count++] = word;
    }
    return count;
}

// Gives the index of the entry, or 0. The thread is NULL if the path names one that does not exist.
static unsigned find_entry(Call *call, char *path, Thread **thread) {
    Machine *machine = call->machine;
    const char *words[MAX_WORDS];
    unsigned count = split(path, words), next = 2;
    *thread = call->thread;
    if (count == 2 && !strcmp(words[0], "dev") && !strcmp(words[1], "fd")) return DESCRIPTOR_LIST;
    if (count < 3 || strcmp(words[0], "proc") != 0) return 0;
    int32_t id = id_in(words[1]);
    if (!strcmp(words[1], "self") || id == host_id_of(machine))
        *thread = thread_with_id(machine, process_id_of(call->process, call->task)) ?: call->thread;
    else if (strcmp(words[1], "thread-self") != 0 && !(*thread = thread_with_id(machine, id)))
        return 0;
    if (count > 3 && !strcmp(words[2], "task")) {
        id = id_in(words[3]);
        *thread = thread_with_id(machine, id == host_id_of(machine) ? call->process->id : id);
        next = 4;
    }
    return count == next ? THREAD_FOLDER : count == next + 1 ? entry_named(words[next]) : 0;
}

// It shows the process as it was when the file was opened.
static int64_t open_text(Call *call, ProcText *write_text, Thread *thread, int flags) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out) return -ENOMEM;
    if (write_text) write_text(call->machine, thread, out);
    bool failed = ferror(out);
    int64_t file =
        fclose(out) != 0 || failed || !text
            ? -ENOMEM
            : host_call(call->host, HOST_TEXT_FILE, arg_in(text, (int64_t)size), arg_number(flags & O_CLOEXEC));
    free(text);
    return file;
}

// Outside the sandbox a folder is the host's own, so that paths can start there.
static int64_t open_entry(Call *call, unsigned index, Thread *thread, int flags) {
    const Entry *entry = &entries[index];
    bool writes = flags & O_ACCMODE;
    if (!thread) return -ENOENT;
    if ((flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL)) return -EEXIST;
    if (entry->text && flags & O_DIRECTORY) return -ENOTDIR;
    if (writes && index != THREAD_NAME) return entry->text ? -EACCES : -EISDIR;
    char folder[32];
    snprintf(folder, sizeof folder, "/proc/%s/%s", index == THREAD_FOLDER ? "thread-self" : "self", entry->name);
    int64_t file = entry->text || host_is_sandboxed(call->host)
                       ? open_text(call, entry->text, thread, flags)
                       : host_call(call->host, HOST_OPEN, arg_path(AT_FDCWD, folder, true), arg_number(flags));
    if (file < 0 || (entry->text && !writes)) return file;
    call->process->has_proc_files = true;
    host_call(call->host, HOST_LABEL, arg_descriptor((int)file),
              arg_number((int64_t)task_of(thread)->id << LABEL_SHIFT | index));
    return file;
}

bool proc_file_open(Call *call, int flags, int64_t *result) {
    char name[PATH_MAX], path[2 * PATH_MAX];
    Thread *thread;
    // The dispatcher's copy has lost the thread's id.
    if (guest_text(call, call->arg[1], name, sizeof name) != 0 || !make_absolute(call, name, path)) return false;
    unsigned index = find_entry(call, path, &thread);
    if (index) *result = open_entry(call, index, thread, flags);
    return index;
}

bool proc_file_write(Call *call, const char *bytes, int64_t size, int64_t *result) {
    int64_t label = label_of(call, call_int(call, 0));
    if ((uint8_t)label != THREAD_NAME) return false;
    Thread *thread = thread_with_id(call->machine, (int32_t)(label >> LABEL_SHIFT));
    if (thread) task_rename(task_of(thread), bytes, size);
    *result = thread ? size : -ESRCH;
    return true;
}

// Moves *position on to the next thread or descriptor, and gives its number; or -1 at the end.
static int64_t next_listed(Call *call, unsigned list, int64_t *position) {
    const Machine *machine = call->machine;
    for (unsigned i = 0; list == THREAD_LIST && i < machine->state.thread_count; i++) {
        if (machine->threads[i]->number < *position) continue;
        *position = machine->threads[i]->number;
        return task_of(machine->threads[i])->id;
    }
    for (; list == DESCRIPTOR_LIST && *position < host_max_open_files(call->host); ++*position)
        if (host_call(call->host, HOST_CLOSE_ON_EXEC, arg_number(*position), arg_number(-1)) >= 0) return *position;
    return -1;
}

// The host's file keeps the position.
static int64_t list_folder(Call *call, unsigned list) {
    enum { DOTS = 2 };
    HostArg folder = call_descriptor(call, 0);
    int64_t position = host_call(call->host, SYS_lseek, folder, arg_number(0), arg_number(SEEK_CUR)) - DOTS, size = 0;
    if (position < -DOTS) return -EBADF;
    for (int64_t number = 0; position < 0 || (number = next_listed(call, list, &position)) >= 0; position++) {
        struct dirent64 entry = {.d_ino = position + DOTS + 1, .d_off = position + DOTS + 1};
        entry.d_type = position < 0 || list == THREAD_LIST ? DT_DIR : DT_LNK;
        int length = position < 0 ? sprintf(entry.d_name, "%s", position == -DOTS ? "." : "..")
                                  : sprintf(entry.d_name, "%d", (int)number);
        entry.d_reclen = roundup(offsetof(struct dirent64, d_name) + length + 1, 8);
        if (size + entry.d_reclen > call->arg[2] && !size) return -EINVAL;
        if (size + entry.d_reclen > call->arg[2]) break;
        TRY(guest_write(call, call->arg[1] + size, &entry, entry.d_reclen));
        size += entry.d_reclen;
    }
    host_call(call->host, SYS_lseek, folder, arg_number(position + DOTS), arg_number(SEEK_SET));
    return size;
}

bool proc_folder_list(Call *call, int64_t *result) {
    unsigned list = (uint8_t)label_of(call, call_int(call, 0));
    if (list != THREAD_LIST && list != DESCRIPTOR_LIST) return false;
    *result = list_folder(call, list);
    return true;
}

void proc_path_to_host(const Machine *machine, char path[PATH_MAX]) {
    static const char root[] = "/proc/", threads[] = "/task/", own[] = "/proc/thread-self";
    if (strncmp(path, root, strlen(root)) != 0) return;
    const char *process = path + strlen(root), *list = strchrnul(process, '/');
    bool is_ours = !strncmp(process, "self/", strlen("self/")) || id_in(process) == host_id_of(machine);
    if (!is_ours || strncmp(list, threads, strlen(threads)) != 0) return;
    const char *id = list + strlen(threads), *rest = strchrnul(id, '/');
    if (!thread_with_id(machine, id_in(id)) || rest - path < (ptrdiff_t)strlen(own)) return;
    memmove(mempcpy(path, own, strlen(own)), rest, strlen(rest) + 1);
}
