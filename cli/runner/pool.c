#include "cli/runner/pool.h"

#include "cli/runner/listed_test.h"
#include "cli/values.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MILLISECONDS = 200, LAST_WORD_TICKS = 100 };
enum { JOB_DESCRIPTORS = 2, SPARE_DESCRIPTORS = 16 }; // the spare ones start a test, compare and clear up

typedef struct Pool {
    const Settings *settings;
    const PoolListener *listener;
    const Entry *next, *last;       // the latter is just past the end
    Test *prepared, *next_prepared; // or NULL
    Job *jobs, *end;
    unsigned running;
    Test postponed; // if it has a name, the host had no room to start it
    int signals;    // a descriptor
    char *root;     // of the scratch folders
    bool kills_orphans;
    bool stopped; // by --fail-fast
    Words failed_fixtures;
    pid_t owner; // of what is still to be cleared up, or 0
} Pool;

static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU, SIGPIPE};
enum { ENDING_COUNT = sizeof endings / sizeof *endings };

static bool is_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

// Such a signal is never taken, but stays pending to the end.
int pool_interruption(void) {
    sigset_t pending;
    sigpending(&pending);
    for (unsigned i = 0; i < ENDING_COUNT; i++)
        if (sigismember(&pending, endings[i]) && !is_ignored(endings[i])) return endings[i];
    return 0;
}

bool pool_is_interrupted(void) { return pool_interruption(); }

static int listen_for_signals(void) {
    sigset_t set;
    sigemptyset(&set);
    for (unsigned i = 0; i < ENDING_COUNT; i++)
        if (!is_ignored(endings[i])) sigaddset(&set, endings[i]);
    sigaddset(&set, SIGCHLD);
    signal(SIGCHLD, SIG_DFL); // if it is ignored, statuses are lost
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void hand_over(Pool *pool, Job *job) {
    pool->listener->ended(pool->listener->context, &job->test, job->coverage);
    if (job->coverage) unlink(job->coverage);
    const Listing *listing = job->test.listing;
    for (size_t i = 0; listing && test_failed(&job->test) && i < listing->sets_up.count; i++)
        words_add(&pool->failed_fixtures, listing->sets_up.items[i]);
    pool->stopped |= pool->settings->fail_fast && test_failed(&job->test);
    test_release(&job->test);
}

static Test prepare(const Pool *pool, const Entry *entry) {
    Test test = {.name = entry->name, .listing = entry->listing};
    (test.listing ? listed_prepare : test_prepare)(&test, pool->settings);
    return test;
}

// Otherwise a test could rewrite the options of a later one, or make its input a link that leads out of the sandbox.
static void prepare_all(Pool *pool, const Suite *suite) {
    pool->next_prepared = pool->prepared = allocated(calloc(suite->count + 1, sizeof(Test)));
    for (size_t i = 0; i < suite->count; i++) pool->prepared[i] = prepare(pool, &suite->entries[i]);
}

static Test take_next(Pool *pool) {
    Test test = pool->postponed.name ? pool->postponed
                : pool->prepared     ? *pool->next_prepared++
                                     : prepare(pool, pool->next);
    pool->postponed = (Test){0};
    pool->next++;
    return test;
}

static bool must_wait(const Pool *pool) {
    for (const Job *job = pool->jobs; job < pool->end; job++)
        if (job->process && listing_must_wait(pool->next->listing, job->test.name, job->test.listing)) return true;
    return false;
}

static void check_needs(const Pool *pool, Test *test) {
    const char *fixture = words_shared(&test->listing->needs, &pool->failed_fixtures);
    if (fixture) test_condemn(test, VERDICT_BROKEN, formatted("its fixture %s could not be set up", fixture));
    listed_check_files(test);
}

// False if the test must wait for another to end, as at the limit on processes.
static bool start_next(Pool *pool, Job *job) {
    if (must_wait(pool)) return false;
    job->test = take_next(pool);
    if (job->test.listing) check_needs(pool, &job->test);
    int error = job->test.reason ? 0 : job_start(job, pool->settings);
    if (pool->running && (error == EAGAIN || error == ENOMEM || error == EMFILE || error == ENFILE)) {
        pool->postponed = job->test;
        pool->next--;
        return false;
    }
    if (error) test_condemn(&job->test, VERDICT_BROKEN, formatted("cannot start it: %s", strerror(error)));
    if (job->process)
        pool->running++;
    else
        hand_over(pool, job);
    return true;
}

// Gives the job that has run longest, or NULL if all are idle.
static const Job *start_jobs(Pool *pool) {
    const Job *oldest = NULL;
    bool has_room = true;
    for (Job *job = pool->jobs; job < pool->end; job++) {
        while (has_room && !job->process && !pool->stopped && pool->next < pool->last) has_room = start_next(pool, job);
        if (job->process && (!oldest || job->start < oldest->start)) oldest = job;
    }
    return oldest;
}

// A fixture is set up and cleaned up only once.
static bool runs_again(const Pool *pool, const Test *test) {
    if (test->listing && (test->listing->sets_up.count || test->listing->cleans_up.count)) return false;
    return test->verdict == VERDICT_PASSED && test->run + 1 < pool->settings->repeat;
}

static void finish(Pool *pool, Job *job) {
    job_finish(job, pool->settings);
    if (runs_again(pool, &job->test)) {
        test_repeat(&job->test, pool->settings);
        int error = job_start(job, pool->settings);
        if (!error) return;
        test_condemn(&job->test, VERDICT_BROKEN, formatted("cannot start it again: %s", strerror(error)));
    }
    pool->running--;
    hand_over(pool, job);
}

static void finish_ended_jobs(Pool *pool) {
    siginfo_t child;
    while (child.si_pid = 0, waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid) {
        Job *job = pool->jobs;
        while (job < pool->end && job->process != child.si_pid) job++;
        if (job == pool->end) {
            waitpid(child.si_pid, NULL, 0); // an orphan of some test
            continue;
        }
        finish(pool, job);
    }
}

// Reads what the tests print, for a tick at most. Says whether the other descriptor is ready.
static bool serve_tests(Pool *pool, struct pollfd other) {
    struct pollfd files[1 + JOB_DESCRIPTORS * (pool->end - pool->jobs)], *file = files;
    *file++ = other;
    for (const Job *job = pool->jobs; job < pool->end; job++) {
        *file++ = (struct pollfd){job->process ? job->output.descriptor : -1, POLLIN, 0};
        *file++ = (struct pollfd){job->process ? job->errors.descriptor : -1, POLLIN, 0};
    }
    poll(files, file - files, TICK_MILLISECONDS);
    file = files + 1;
    for (Job *job = pool->jobs; job < pool->end; job++) {
        if (file++->revents) capture_read(&job->output);
        if (file++->revents) capture_read(&job->errors);
        if (job->process) job_kill_if_overdue(job);
    }
    return files->revents;
}

static void serve_events(Pool *pool) {
    if (!serve_tests(pool, (struct pollfd){pool->signals, POLLIN, 0})) return;
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigtimedwait(&child, NULL, &(struct timespec){0});
    finish_ended_jobs(pool);
}

// Each gets about a second to say where it was.
static void abandon_tests(Pool *pool) {
    for (Job *job = pool->jobs; job < pool->end; job++) {
        if (!job->process) continue;
        test_condemn(&job->test, VERDICT_UNFINISHED, formatted("interrupted"));
        kill(job->process, SIGTERM);
    }
    int ticks = 0;
    for (Job *job = pool->jobs; job < pool->end; job++) {
        for (; job->process && ticks < LAST_WORD_TICKS; ticks++) {
            poll(NULL, 0, 1000 / LAST_WORD_TICKS);
            finish_ended_jobs(pool);
        }
        if (!job->process) continue;
        finish(pool, job);
    }
    for (; pool->next < pool->last; pool->next++)
        pool->listener->ended(pool->listener->context,
                              &(Test){.name = pool->next->name, .verdict = VERDICT_UNFINISHED, .reason = "not run"},
                              NULL);
}

// Processes that left their test's group have become our children, and theirs do when they die.
static void kill_orphans(void) {
    for (bool found = true; found;) {
        char children[4096] = "", *at = children, *end;
        int list = open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC);
        if (list < 0) return;
        found = false;
        if (read(list, children, sizeof children - 1) > 0) // a number is whole only if a space follows
            for (pid_t child; (child = (pid_t)strtol(at, &end, 10)) > 0 && *end == ' '; at = end)
                found |= kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child;
        close(list);
    }
}

const char *scratch_parent(void) {
    const char *variable = getenv("TMPDIR");
    return variable && *variable ? variable : P_tmpdir;
}

// Among the artefacts, so that what is kept has only to be renamed.
static char *make_root(const Settings *settings) {
    const char *place = settings->artefacts ?: scratch_parent();
    char *parent = realpath(place, NULL);
    char *root = parent ? formatted("%s/%shexsim-test.XXXXXX", parent, settings->artefacts ? "." : "") : NULL;
    if (!root || !mkdtemp(root)) usage_error("cannot create a scratch folder in %s: %m", place);
    free(parent);
    return root;
}

// As many of the jobs as there are free descriptors for, and one at least.
static unsigned affordable_jobs(unsigned wanted) {
    long limit = sysconf(_SC_OPEN_MAX), free_count = -SPARE_DESCRIPTORS;
    for (int number = 0; number < limit && free_count < (long)wanted * JOB_DESCRIPTORS; number++)
        free_count += fcntl(number, F_GETFD) < 0;
    return free_count < JOB_DESCRIPTORS ? 1 : free_count / JOB_DESCRIPTORS;
}

static Pool the_pool; // atexit gives its function no argument

void pool_await_room(int descriptor) {
    Pool *pool = &the_pool;
    if (pool->owner != getpid()) return;
    while (!pool_interruption() && !serve_tests(pool, (struct pollfd){descriptor, POLLOUT, 0}))
        for (Job *job = pool->jobs; job < pool->end; job++)
            if (job->process) job_notice_end(job);
}

// It also runs when the runner is out of memory, so it allocates none.
static void clear_up(void) {
    Pool *pool = &the_pool;
    if (pool->owner != getpid()) return;
    pool->owner = 0;
    for (Job *job = pool->jobs; job < pool->end; job++) job_destroy(job);
    if (pool->kills_orphans) kill_orphans();
    if (pool->root) remove_tree(pool->root);
    for (Test *test = pool->next_prepared; test && test->name; test++) test_release(test);
    test_release(&pool->postponed);
    words_free(&pool->failed_fixtures);
    free(pool->prepared);
    free(pool->jobs);
    free(pool->root);
    close(pool->signals);
}

void pool_run(const Suite *suite, const Settings *settings, const PoolListener *listener) {
    Pool *pool = &the_pool;
    *pool = (Pool){
        settings,         listener, suite->entries, suite->entries + suite->count, .signals = listen_for_signals(),
        .owner = getpid()};
    if (pool->signals < 0) usage_error("cannot listen for signals: %m");
    // A shell that became the runner through exec may have left it children, which are not ours to kill.
    pool->kills_orphans = waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) != 0;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (atexit(clear_up) != 0 || at_quick_exit(clear_up) != 0) out_of_memory();
    pool->root = make_root(settings);
    if (settings->sandbox && within_sandbox(settings, pool->root))
        usage_error("the sandbox holds the runner's scratch files; %s a folder outside it",
                    settings->artefacts ? "give --artefacts" : "set TMPDIR to");
    if (settings->sandbox) prepare_all(pool, suite);
    unsigned jobs = affordable_jobs(settings->jobs);
    pool->end = pool->jobs = allocated(calloc(jobs, sizeof *pool->jobs));
    for (unsigned i = 0; i < jobs; i++, pool->end++) job_create(pool->end, settings, pool->root, i);

    const Job *oldest;
    while (!pool_interruption() && (oldest = start_jobs(pool)) && !pool->stopped &&
           listener->waiting(listener->context, oldest->test.name))
        serve_events(pool);
    abandon_tests(pool);
    clear_up();
}
