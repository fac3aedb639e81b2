#include "cli/runner/job.h"

#include "cli/options.h"
#include "cli/output_name.h"
#include "cli/runner/artefacts.h"
#include "cli/runner/layout.h"
#include "cli/runner/notices.h"
#include "cli/runner/verdict.h"
#include "cli/values.h"
#include "base/host_clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GRACE_SECONDS = 2, MAX_LAST_BLOCKS = 64 };

// What the test's process tells the runner, in memory that they share.
typedef struct Progress {
    volatile double time_limit; // which the test's own options may have changed
    RunResult result;
    Findings findings;
    RunTotals totals;
    NoticeLog notices;
} Progress;

void job_create(Job *job, const Settings *settings, const char *root, unsigned number) {
    void *shared = mmap(NULL, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *job = (Job){.scratch = formatted("%s/%03u", root, number),
                 .actual = formatted("%s/%03u.out", root, number),
                 .recording = settings->artefacts ? formatted("%s/%03u.recording", root, number) : NULL,
                 .coverage = wants_coverage(settings) ? formatted("%s/%03u.info", root, number) : NULL,
                 .progress = allocated(shared == MAP_FAILED ? NULL : shared)};
}

static void kill_processes(const Job *job) {
    kill(-job->process, SIGKILL);
    kill(job->process, SIGKILL);
}

void job_destroy(Job *job) {
    if (job->process > 0) {
        kill_processes(job);
        waitpid(job->process, NULL, 0);
    }
    free(job->scratch);
    free(job->actual);
    free(job->coverage);
    free(job->recording);
    munmap(job->progress, sizeof(Progress));
}

static void remove_entry(int folder, const char *name) {
    if (unlinkat(folder, name, AT_REMOVEDIR) == 0 || unlinkat(folder, name, 0) == 0) return;
    if (errno != EISDIR) return;
    fchmodat(folder, name, S_IRWXU, 0);
    int inner = openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (inner < 0) return;
    struct dirent64 block[2];
    for (ssize_t size; (size = getdents64(inner, block, sizeof block)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)((const char *)block + at);
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) remove_entry(inner, entry->d_name);
            at += entry->d_reclen;
        }
    }
    close(inner);
    unlinkat(folder, name, AT_REMOVEDIR);
}

// Not with fts, which needs memory, and stops where a path gets too long.
void remove_tree(const char *path) { remove_entry(AT_FDCWD, path); }

static bool isolate(const Job *job, const Settings *settings, const int streams[3]) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 0; number < 3; number++) dup2(streams[number], number);
    closefrom(3);
    if (job->test.listing) return chdir(job->test.folder) == 0;
    if (chdir(job->scratch) != 0) return false;
    return !counts_packets(settings) || symlink(job->test.folder, FOLDER_LINK) == 0;
}

// A program gets those that are set through --env, which also reaches into a sandbox.
static void set_variables(const Test *test) {
    for (size_t i = 0; test->listing && i < test->listing->variables.count; i++) {
        char *entry = test->listing->variables.items[i];
        if (!strchr(entry, '='))
            unsetenv(entry);
        else if (test->on_host)
            putenv(entry);
    }
}

static _Noreturn void become_host_command(const Test *test, const Settings *settings) {
    for (size_t i = 0; i < settings->hexsim_options.count; i++) {
        char *option = settings->hexsim_options.items[i];
        if (!strncmp(option, VARIABLE_OPTION, strlen(VARIABLE_OPTION)) && strchr(option + strlen(VARIABLE_OPTION), '='))
            putenv(option + strlen(VARIABLE_OPTION));
    }
    set_variables(test);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    execvp(test->command.items[0], test->command.items);
    usage_error("cannot run %s: %m", test->command.items[0]);
}

static void add_output(Words *command, const char *option, const char *path) {
    if (!path) return;
    char *name = literal_output_name(path);
    words_take(command, formatted("%s=%s", option, name));
    free(name);
}

static _Noreturn void become_test(const Job *job, const Settings *settings, const int streams[3]) {
    if (!isolate(job, settings, streams)) usage_error("%s: %s", job->scratch, strerror(errno));
    if (job->test.on_host) become_host_command(&job->test, settings);
    set_variables(&job->test);
    Words command = {0};
    words_add(&command, job->test.command.items[0]);
    for (size_t i = 1; i < job->test.command.count; i++) {
        if (i == job->test.program_index) {
            add_output(&command, "--coverage", job->coverage);
            add_output(&command, "--record", job->recording);
        }
        words_add(&command, job->test.command.items[i]);
    }
    program_invocation_short_name = command.items[0];
    RunOptions run = parse_command_line(run_defaults(), (int)command.count, command.items);
    if (run.debug.mode) usage_error("a test cannot run in the debugger; give that command line to hexsim");
    if (run.machine.core.arguments != command.items + job->test.program_index + command.count - job->test.command.count)
        usage_error("a test's options must all start with --, and each have its value");
    if (run.disassemble) usage_error("a test's options must let it run");
    for (int kind = 0; kind < REPORT_COUNT; kind++)
        if (run.observers.paths[kind]) refuse_suite_file(run.observers.paths[kind]);
    char *no_variables[] = {NULL};
    if (counts_packets(settings)) run.machine.core.environment = no_variables;
    run.machine.core.notices = notice_log_stream(&job->progress->notices);
    run.die_of_signal = true;
    run.observers.totals = &job->progress->totals;
    run.observers.coverage_is_part = job->coverage;
    run.observers.coverage_filter.keeps_toolchain = job->coverage; // the runner's own filter decides
    run.result = &job->progress->result;
    run.findings = &job->progress->findings;
    job->progress->time_limit = (double)run.machine.host.timeout / 1e9;
    _exit(run_program(&run));
}

static int open_input(const Test *test) {
    return test->input.bytes ? text_descriptor(test->input)
                             : open(test->input_path ?: "/dev/null", O_RDONLY | O_CLOEXEC);
}

static void clean_up(Job *job) {
    capture_release(&job->output);
    capture_release(&job->errors);
    remove_tree(job->scratch);
    if (job->recording) unlink(job->recording);
    job->process = 0;
}

int job_start(Job *job, const Settings *settings) {
    int streams[] = {open_input(&job->test), capture_open(&job->output, bytes_to_judge(&job->test)),
                     capture_open(&job->errors, CAPTURE_END_BYTES)};
    bool ready = streams[0] >= 0 && streams[1] >= 0 && streams[2] >= 0 && mkdir(job->scratch, S_IRWXU) == 0;
    const Listing *listing = job->test.listing;
    if (ready && listing_matches_output(listing)) dup3(streams[1], streams[2], O_CLOEXEC); // CTest matches both as one
    job->output.cases = &job->test.cases;
    bool has_limit = listing && listing->timeout > 0;
    *job->progress = (Progress){.time_limit = has_limit ? listing->timeout : strtod(settings->timeout, NULL)};
    job->end = 0;
    job->killed = false;
    job->start = host_seconds();
    fflush(NULL); // or the child would write the same again
    job->process = ready ? fork() : -1;
    if (job->process == 0) become_test(job, settings, streams);
    int error = job->process < 0 ? errno : 0;
    if (!error) setpgid(job->process, job->process); // the child does so too, and either may be first
    for (int number = 0; number < 3; number++) close(streams[number]);
    if (error) clean_up(job);
    return error;
}

void job_kill_if_overdue(Job *job) {
    double limit = job->progress->time_limit + (job->test.on_host ? 0 : GRACE_SECONDS);
    if (job->end > 0 || host_seconds() - job->start < limit) return;
    kill_processes(job);
    job->killed = true;
}

void job_notice_end(Job *job) {
    siginfo_t child = {0};
    if (job->end == 0 && waitid(P_PID, job->process, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid)
        job->end = host_seconds();
}

static void mention_run(Test *test, const Settings *settings) {
    char *reason = formatted("%s, in run %u of %u", test->reason, test->run + 1, settings->repeat);
    free(test->reason);
    test->reason = reason;
}

void job_finish(Job *job, const Settings *settings) {
    Test *test = &job->test;
    int status;
    kill_processes(job); // before the wait, while the number is still the test's
    waitpid(job->process, &status, 0);
    job->process = 0;
    test->seconds = (job->end > 0 ? job->end : host_seconds()) - job->start;
    if (!test->run) test->totals = job->progress->totals;
    test->totals.partial = job->progress->totals.partial;
    test->reports_lost = job->progress->result.reports_lost;
    // A process that has left the group could write for ever.
    for (int i = 0; i < MAX_LAST_BLOCKS && capture_read(&job->output) + capture_read(&job->errors); i++) continue;
    test->output = capture_excerpt(&job->output);
    test->errors = capture_excerpt(&job->errors);
    notice_log_read(&job->progress->notices, &test->notices);
    const Progress *progress = job->progress;
    judge(test, (Ending){status, job->killed, progress->time_limit, progress->result.halt, &progress->findings},
          &job->output, job->actual);
    if (test->verdict == VERDICT_FAILED && settings->repeat > 1) mention_run(test, settings);
    if (test->verdict == VERDICT_FAILED && settings->artefacts)
        artefacts_keep(test, settings, job->scratch, job->recording);
    clean_up(job);
}
