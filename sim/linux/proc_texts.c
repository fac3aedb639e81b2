#include "sim/linux/proc_texts.h"

#include "sim/linux/address_space.h"
#include "sim/linux/file_pages.h"
#include "sim/linux/syscalls.h"
#include "exec/memory/changes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

enum { PAGE_KB = LINUX_PAGE / 1024 };

static void copy_memory(Machine *machine, uint32_t start, uint32_t end, FILE *out) {
    const void *bytes = memory_span(machine->memory, start, end - start, ACCESS_READ);
    if (bytes) fwrite(bytes, 1, end - start, out);
}

void proc_cmdline(Machine *machine, Thread *thread, FILE *out) {
    (void)thread;
    copy_memory(machine, process_of(machine)->arguments, process_of(machine)->environment, out);
}

void proc_environ(Machine *machine, Thread *thread, FILE *out) {
    (void)thread;
    copy_memory(machine, process_of(machine)->environment, process_of(machine)->environment_end, out);
}

void proc_auxv(Machine *machine, Thread *thread, FILE *out) {
    (void)thread;
    fwrite(process_of(machine)->auxiliary, 1, sizeof process_of(machine)->auxiliary, out);
}

void proc_comm(Machine *machine, Thread *thread, FILE *out) {
    (void)machine;
    fprintf(out, "%s\n", task_of(thread)->name);
}

void proc_personality(Machine *machine, Thread *thread, FILE *out) {
    (void)thread;
    fprintf(out, "%08x\n", process_of(machine)->personality);
}

void proc_limits(Machine *machine, Thread *thread, FILE *out) {
    (void)thread;
    // clang-format off
    static const char *const rows[LIMIT_COUNT][2] = {
        {"cpu time", "seconds"}, {"file size", "bytes"}, {"data size", "bytes"}, {"stack size", "bytes"},
        {"core file size", "bytes"}, {"resident set", "bytes"}, {"processes", "processes"}, {"open files", "files"},
        {"locked memory", "bytes"}, {"address space", "bytes"}, {"file locks", "locks"}, {"pending signals", "signals"},
        {"msgqueue size", "bytes"}, {"nice priority", ""}, {"realtime priority", ""}, {"realtime timeout", "us"}};
    // clang-format on
    fprintf(out, "%-25s %-20s %-20s %-10s\n", "Limit", "Soft Limit", "Hard Limit", "Units");
    for (unsigned resource = 0; resource < LIMIT_COUNT; resource++) {
        Limit limit;
        limit_get(machine, resource, &limit);
        fprintf(out, "Max %-21s ", rows[resource][0]);
        for (int i = 0; i < 2; i++) {
            uint64_t value = i ? limit.hard : limit.soft;
            value == RLIM_INFINITY ? fprintf(out, "%-20s ", "unlimited") : fprintf(out, "%-20" PRIu64 " ", value);
        }
        fprintf(out, "%-10s\n", rows[resource][1]);
    }
}

// The address space.

// The page is one that was loaded from the image.
static void describe_image(Machine *machine, const Image *image, uint32_t page, MappedFile *file) {
    HostArg program = arg_path(AT_FDCWD, "/proc/self/exe", true), link = arg_path(AT_FDCWD, "/proc/self/exe", false);
    struct stat status = {0};
    for (const Segment *segment = image->segments; segment < image->segments + image->segment_count; segment++) {
        uint64_t end = page_ceiling((uint64_t)segment->address + segment->file_size);
        if (page < page_floor(segment->address) || page >= end) continue;
        file->offset = page_floor(segment->file_offset) + (page - page_floor(segment->address));
        file->size = end - page;
    }
    bool is_program = image == machine->images[0];
    host_call(machine->host, SYS_newfstatat, is_program ? program : arg_path(AT_FDCWD, image->path, true),
              arg_out(&status, sizeof status));
    file->device = status.st_dev;
    file->inode = status.st_ino;
    if (!is_program || host_call(machine->host, SYS_readlinkat, link, arg_filled(file->path, PATH_MAX - 1),
                                 arg_number(PATH_MAX - 1)) < 0)
        snprintf(file->path, sizeof file->path, "%s", is_program ? "/proc/self/exe" : image->path);
}

static const char *area_name(const Process *process, uint32_t page) {
    if (process->signal_return - 1 - page < process->stack_bytes) return "[stack]";
    return page >= process->break_start && page < process->break_end ? "[heap]" : "";
}

// Gives the end of the run of pages that are like this one.
static uint32_t describe_area(Machine *machine, uint32_t start, MappedFile *file) {
    const Process *process = process_of(machine);
    unsigned kind = *page_kind(machine, start) & (PAGE_OF_FILE | PAGE_SHARED | PAGE_VIEWED);
    const Image *image = kind == PAGE_OF_FILE ? image_on_page(machine, start) : NULL;
    *file = (MappedFile){.size = ADDRESS_LIMIT};
    if (image)
        describe_image(machine, image, start, file);
    else if (kind)
        host_call(machine->host, HOST_FIND_MAPPING, arg_number(start),
                  arg_in(kind & PAGE_SHARED ? memory_span(machine->memory, start, 0, ACCESS_NONE) : NULL, 0),
                  arg_out(file, sizeof *file));
    else
        stpcpy(file->path, area_name(process, start));
    uint32_t end = start + LINUX_PAGE;
    while (end < ADDRESS_LIMIT && end - start < file->size && memory_is_mapped(machine->memory, end) &&
           page_permissions(machine, end) == page_permissions(machine, start) &&
           (*page_kind(machine, end) & (PAGE_OF_FILE | PAGE_SHARED | PAGE_VIEWED)) == kind &&
           !strcmp(area_name(process, end), area_name(process, start)))
        end += LINUX_PAGE;
    return end;
}

typedef struct PageCounts {
    unsigned mapped, resident;
} PageCounts;

static PageCounts count_pages(const Machine *machine, uint32_t start, uint32_t end) {
    PageCounts counts = {0};
    for (uint32_t page = start; page < end; page += LINUX_PAGE) {
        if (!memory_is_mapped(machine->memory, page)) continue;
        counts.mapped++;
        counts.resident += memory_chunk_used(machine->memory, page / CHUNK_BYTES);
    }
    return counts;
}

static void list_areas(Machine *machine, bool with_sizes, FILE *out) {
    enum { NAME_COLUMN = 49 }; // of a 32-bit kernel
    for (uint32_t start = 0, end; start < ADDRESS_LIMIT; start = end) {
        end = start + LINUX_PAGE;
        if (!memory_is_mapped(machine->memory, start)) continue;
        MappedFile file;
        end = describe_area(machine, start, &file);
        unsigned rights = page_permissions(machine, start);
        int column = fprintf(out, "%08x-%08x %c%c%c%c %08" PRIx64 " %02x:%02x %" PRIu64 " ", start, end,
                             rights & ACCESS_READ ? 'r' : '-', rights & ACCESS_WRITE ? 'w' : '-',
                             rights & ACCESS_EXECUTE ? 'x' : '-', *page_kind(machine, start) & PAGE_SHARED ? 's' : 'p',
                             file.offset, major(file.device), minor(file.device), file.inode);
        fprintf(out, "%*s%s\n", *file.path ? MAX(NAME_COLUMN - column, 1) : 0, "", file.path);
        if (!with_sizes) continue;
        PageCounts counts = count_pages(machine, start, end);
        fprintf(out, "Size:           %8u kB\nRss:            %8u kB\n", counts.mapped * PAGE_KB,
                counts.resident * PAGE_KB);
    }
}

void proc_maps(Machine *machine, Thread *thread, FILE *out) {
    (void)thread;
    list_areas(machine, false, out);
}

void proc_smaps(Machine *machine, Thread *thread, FILE *out) {
    (void)thread;
    list_areas(machine, true, out);
}

void proc_statm(Machine *machine, Thread *thread, FILE *out) {
    (void)thread;
    PageCounts counts = count_pages(machine, 0, ADDRESS_LIMIT);
    fprintf(out, "%u %u 0 0 0 0 0\n", counts.mapped, counts.resident);
}

// The process and the thread.

static int32_t ask(Machine *machine, long number) { return (int32_t)host_call(machine->host, number, arg_number(0)); }

static SignalSet signals_with(const Process *process, bool handlers) {
    SignalSet set = 0;
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++) {
        uint32_t handler = process->actions[0][signal].handler;
        if (handlers ? handler > HANDLER_IGNORE : handler == HANDLER_IGNORE) set |= signal_bit(signal);
    }
    return set;
}

void proc_stat(Machine *machine, Thread *thread, FILE *out) {
    const Process *process = process_of(machine);
    const Task *task = task_of(thread);
    const Image *program = machine->images[0];
    PageCounts counts = count_pages(machine, 0, ADDRESS_LIMIT);
    fprintf(out, "%d (%s) %c %d %d %d 0 -1 0 0 0 0 0 ", task->id, task->name, thread->waiting ? 'S' : 'R',
            process_id_from_host(machine, ask(machine, SYS_getppid)),
            process_group_from_host(machine, ask(machine, SYS_getpgid)),
            process_group_from_host(machine, ask(machine, SYS_getsid)));
    fprintf(out, "%" PRId64 " 0 0 0 20 0 %u 0 0 %u %u %u ",
            machine_time(machine, CLOCK_KIND_BUSY) / (NANOSECONDS / CLOCK_TICKS), machine->state.thread_count,
            counts.mapped * LINUX_PAGE, counts.resident, UINT32_MAX);
    fprintf(out, "%u %u %u 0 0 %u %u %u %u 0 0 0 %d %d 0 0 0 0 0 0 0 ", program->start, program->last + 1,
            process->first_stack_pointer, (unsigned)signals_pending(machine, thread) & INT32_MAX,
            (unsigned)task->blocked & INT32_MAX, (unsigned)signals_with(process, false) & INT32_MAX,
            (unsigned)signals_with(process, true) & INT32_MAX, SIGCHLD, __builtin_ctz(~task->barred_processors));
    fprintf(out, "%u %u %u %u %u 0\n", process->break_start, process->arguments, process->environment,
            process->environment, process->environment_end);
}

static void print_ids(Machine *machine, const char *title, long number, FILE *out) {
    uint32_t ids[3] = {0};
    host_call(machine->host, number, arg_out(&ids[0], 4), arg_out(&ids[1], 4), arg_out(&ids[2], 4));
    fprintf(out, "%s:\t%u\t%u\t%u\t%u\n", title, ids[0], ids[1], ids[2], ids[1]);
}

void proc_status(Machine *machine, Thread *thread, FILE *out) {
    const Process *process = process_of(machine);
    const Task *task = task_of(thread);
    PageCounts counts = count_pages(machine, 0, ADDRESS_LIMIT);
    fprintf(out, "Name:\t%s\nState:\t%s\nTgid:\t%d\nPid:\t%d\nPPid:\t%d\nTracerPid:\t0\n", task->name,
            thread->waiting ? "S (sleeping)" : "R (running)", process_id_of(process, task), task->id,
            process_id_from_host(machine, ask(machine, SYS_getppid)));
    print_ids(machine, "Uid", SYS_getresuid, out);
    print_ids(machine, "Gid", SYS_getresgid, out);
    fprintf(out, "VmSize:\t%8u kB\nVmRSS:\t%8u kB\nVmStk:\t%8u kB\nThreads:\t%u\n", counts.mapped * PAGE_KB,
            counts.resident * PAGE_KB, process->stack_bytes / 1024, machine->state.thread_count);
    fprintf(out, "SigPnd:\t%016" PRIx64 "\nSigBlk:\t%016" PRIx64 "\nSigIgn:\t%016" PRIx64 "\nSigCgt:\t%016" PRIx64 "\n",
            signals_pending(machine, thread), task->blocked, signals_with(process, false), signals_with(process, true));
    fprintf(out, "Cpus_allowed:\t%x\n", ALL_PROCESSORS & ~task->barred_processors);
}
