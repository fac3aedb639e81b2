#include "cli/runner/pool.h"

#include "cli/values.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MILLISECONDS = 200 };

typedef struct Pool {
    const Settings *settings;
    const PoolListener *listener;
    char **next; // name
    Job *jobs, *end;
    int signals;      // a descriptor
    int interruption; // a signal, or 0
} Pool;

static int listen_for_signals(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    sigset_t set;
    sigemptyset(&set);
    for (unsigned i = 0; i < sizeof endings / sizeof *endings; i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&set, endings[i]);
    }
    sigaddset(&set, SIGCHLD);
    signal(SIGCHLD, SIG_DFL); // if it is ignored, statuses are lost
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void hand_over(Pool *pool, Job *job) {
    pool->listener->ended(pool->listener->context, &job->test, job->coverage);
    if (job->coverage) unlink(job->coverage);
    test_release(&job->test);
}

// Gives the job that has run longest, or NULL if all are idle.
static const Job *start_jobs(Pool *pool) {
    const Job *oldest = NULL;
    for (Job *job = pool->jobs; job < pool->end; job++) {
        while (!job->process && *pool->next) {
            job->test = (Test){.name = *pool->next++};
            test_prepare(&job->test, pool->settings);
            if (job->test.reason || !job_start(job, pool->settings)) hand_over(pool, job);
        }
        if (job->process && (!oldest || job->start < oldest->start)) oldest = job;
    }
    return oldest;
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
        job_finish(job);
        hand_over(pool, job);
    }
}

static void serve_events(Pool *pool) {
    struct pollfd files[1 + 2 * pool->settings->jobs], *file = files;
    *file++ = (struct pollfd){pool->signals, POLLIN, 0};
    for (const Job *job = pool->jobs; job < pool->end; job++) {
        *file++ = (struct pollfd){job->process ? job->output.descriptor : -1, POLLIN, 0};
        *file++ = (struct pollfd){job->process ? job->errors.descriptor : -1, POLLIN, 0};
    }
    fflush(stdout);
    poll(files, file - files, TICK_MILLISECONDS);
    file = files + 1;
    for (Job *job = pool->jobs; job < pool->end; job++) {
        if (file++->revents) capture_read(&job->output);
        if (file++->revents) capture_read(&job->errors);
        if (job->process) job_kill_if_overdue(job);
    }
    if (!files->revents) return;
    for (struct signalfd_siginfo info; read(pool->signals, &info, sizeof info) > 0;)
        if (info.ssi_signo != SIGCHLD) pool->interruption = (int)info.ssi_signo;
    finish_ended_jobs(pool);
}

static void abandon_tests(Pool *pool) {
    for (Job *job = pool->jobs; job < pool->end; job++) {
        if (!job->process) continue;
        test_condemn(&job->test, VERDICT_SKIPPED, formatted("interrupted"));
        job_finish(job);
        hand_over(pool, job);
    }
    for (; *pool->next; pool->next++)
        pool->listener->ended(pool->listener->context,
                              &(Test){.name = *pool->next, .verdict = VERDICT_SKIPPED, .reason = "not run"}, NULL);
}

// Processes that left their test's group have become our children, and theirs do when they die.
static void kill_orphans(void) {
    char *path = formatted("/proc/self/task/%d/children", getpid());
    for (bool found = true; found;) {
        Text children = text_read(path);
        found = false;
        pid_t child;
        for (char *at = children.bytes; at && (child = (pid_t)strtol(at, &at, 10)) > 0;)
            found |= kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child;
        free(children.bytes);
    }
    free(path);
}

static char *make_root(void) {
    const char *variable = getenv("TMPDIR"), *wanted = variable && *variable ? variable : P_tmpdir;
    char *parent = realpath(wanted, NULL), *root = parent ? formatted("%s/hexsim-test.XXXXXX", parent) : NULL;
    if (!root || !mkdtemp(root)) usage_error("cannot create a scratch folder in %s: %s", wanted, strerror(errno));
    free(parent);
    return root;
}

int pool_run(const Words *names, const Settings *settings, const PoolListener *listener) {
    Pool pool = {.settings = settings, .listener = listener, .next = names->items, .signals = listen_for_signals()};
    if (pool.signals < 0) usage_error("cannot listen for signals: %s", strerror(errno));
    // A shell that became the runner through exec may have left it children, which are not ours to kill.
    bool childless = waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) != 0;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    char *root = make_root();
    pool.jobs = obtained(calloc(settings->jobs, sizeof *pool.jobs));
    pool.end = pool.jobs + settings->jobs;
    for (unsigned i = 0; i < settings->jobs; i++) job_create(&pool.jobs[i], settings, root, i);

    for (const Job *oldest; !pool.interruption && (oldest = start_jobs(&pool));) {
        listener->waiting(listener->context, oldest->test.name);
        serve_events(&pool);
    }
    abandon_tests(&pool);

    if (childless) kill_orphans();
    for (Job *job = pool.jobs; job < pool.end; job++) job_destroy(job);
    free(pool.jobs);
    remove_tree(root);
    free(root);
    close(pool.signals);
    return pool.interruption;
}
