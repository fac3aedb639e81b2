#include "debugger/commands/prompt.h"

#include "debugger/commands/commands.h"
#include "debugger/commands/readline.h"
#include "debugger/commands/source.h"
#include "sim/core/report.h"
#include "sim/os.h"
#include "loader/source_file.h"
#include "base/allocate.h"
#include "base/array.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

// Readline gives its hooks no argument.
static Session *prompting;
static Urgency *must_end;

typedef struct Matches {
    const char *start;
    char **names;
    size_t count, room;
} Matches;

static void add_match(void *context, const char *name) {
    Matches *matches = context;
    if (strncmp(name, matches->start, strlen(matches->start)) != 0) return;
    if (!ARRAY_RESERVE(matches->names, matches->count + 1, &matches->room)) out_of_memory();
    matches->names[matches->count++] = allocated(strdup(name));
}

static char *next_match(const char *word, int index) {
    static Matches matches;
    if (index == 0) {
        char *line = allocated(strndup(READLINE(rl_line_buffer), READLINE(rl_point) - strlen(word)));
        matches.start = word;
        visit_completions(prompting, line, add_match, &matches);
        free(line);
    }
    return matches.count ? matches.names[--matches.count] : NULL;
}

// Ctrl-C at the prompt abandons the line.
static bool attend_to_signals(void) {
    READLINE(rl_check_signals)();
    if (must_end()) return true;
    if (!host_take_interrupt(prompting->machine->host)) return false;
    READLINE(rl_crlf)();
    READLINE(rl_replace_line)("", 1);
    READLINE(rl_on_new_line)();
    READLINE(rl_redisplay)();
    return false;
}

static int read_key(FILE *terminal) {
    return await_input(fileno(terminal), attend_to_signals) ? READLINE(rl_getc)(terminal) : READERR;
}

static bool goes_on(const Session *session, const Output *output) {
    return !session->quitting && !output->error && !must_end();
}

static void converse(Session *session, FILE *terminal, const Output *output) {
    prompting = session;
    READLINE(rl_readline_name) = "hexsim";
    READLINE(rl_instream) = terminal;
    READLINE(rl_outstream) = session->out;
    READLINE(rl_completer_word_break_characters) = " \t$*&()[]+/,=<>!|^~@";
    READLINE(rl_completion_entry_function) = next_match;
    READLINE(rl_getc_function) = read_key;
    READLINE(rl_change_environment) = 0;
    for (char *line; goes_on(session, output) && (line = READLINE(readline)("(hex) ")) && !must_end(); free(line)) {
        host_take_interrupt(session->machine->host);
        if (!*skip_blanks(line)) {
            repeat_command(session);
            continue;
        }
        for (char *rest = line; rest && goes_on(session, output);) { // a paste comes as one string
            const char *command = strsep(&rest, "\r\n");
            if (*command) READLINE(add_history)(command);
            run_command(session, command);
        }
    }
    if (!session->quitting) fputc('\n', session->out);
}

// A byte at a time: what follows a command may be the guest's input, and a forked child shares the file's position.
static bool read_line(int descriptor, char **line, size_t *capacity) {
    for (size_t length = 0;; length++) {
        if (!ARRAY_RESERVE(*line, length + 1, capacity)) out_of_memory();
        errno = 0;
        ssize_t count = await_input(descriptor, must_end) ? read(descriptor, *line + length, 1) : -1;
        if (count > 0 && !(*line)[length]) return errno = EILSEQ, false;
        if (count > 0 && (*line)[length] != '\n') continue;
        (*line)[length] = '\0';
        return count > 0 || (count == 0 && length);
    }
}

static void run_lines(Session *session, int descriptor, const Output *output) {
    char *line = NULL;
    size_t capacity = 0;
    while (goes_on(session, output) && read_line(descriptor, &line, &capacity))
        for (char *rest = without_byte_order_mark(line); rest && goes_on(session, output);)
            run_command(session, strsep(&rest, "\r"));
    if (goes_on(session, output) && errno)
        session->failed = !complain(session, "Cannot read the commands: %s.",
                                    errno == EILSEQ ? "they hold a NUL byte, so save them as UTF-8" : strerror(errno));
    free(line);
}

// The guest may close or replace its standard streams.
static int own_copy(int descriptor) { return fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1); }

static void open_session(Session *session, const DebugOptions *options) {
    char command[32];
    snprintf(command, sizeof command, "goto %" PRIu64, options->packet);
    if (options->stops_at)
        run_command(session, command);
    else if (!options->script)
        show_position(session);
    if (!report_omissions(session->machine)) out_of_memory(); // now, as the next allocation would not name the cause
}

static int status_of(MachineHalt ending) {
    return ending.kind == HALT_EXITED ? ending.status : ending.signal ? 128 + ending.signal : FAILURE_LIMIT;
}

// Gives the exit status. What goes wrong at a terminal has been seen there, and does not count.
static int take_commands(Session *session, int script, int in, const Output *output) {
    if (script >= 0) run_lines(session, script, output);
    if (script < 0 && !isatty(in)) run_lines(session, in, output);
    int status = session->failed ? EXIT_FAILURE : EXIT_SUCCESS;
    MachineHalt ending = session->control->ending;
    if (isatty(in) && !session->quitting) {
        FILE *terminal = allocated(fdopen(own_copy(in), "r"));
        converse(session, terminal, output);
        fclose(terminal);
    } else if (ending.kind && ending.kind != HALT_FAILED && !session->control->forks.has_left) {
        machine_halt(session->machine, ending);
        return status_of(ending) ?: status;
    }
    return status;
}

// What a child reports is for its parent, so one that has not ended must not seem to have succeeded.
static int end_followed_child(const Session *session) {
    MachineHalt ending = session->control->ending;
    if (!ending.kind) ending = (MachineHalt){.kind = HALT_KILLED, .signal = SIGKILL};
    machine_halt(session->machine, ending);
    return status_of(ending);
}

// Gives the exit status of a process that has forked, or been forked, with the debugger in the child.
static int finish_after_fork(Session *session, bool has_failed) {
    Machine *machine = session->machine;
    Forks forks = session->control->forks;
    int status = forks.has_left ? DEBUGGER_LEFT : end_followed_child(session);
    session_destroy(session);
    has_failed = forks_finish(&forks, has_failed, must_end);
    MachineHalt halt = machine->state.halt;
    if (!forks_wait_for_child(&forks)) return status;
    if (halt.kind == HALT_EXITED && !halt.status && has_failed) return EXIT_FAILURE;
    if (halt.kind != HALT_FAULT) return DEBUGGER_LEFT;
    report_halt(machine, halt, stderr); // to run on would be to go past it
    return status_of(halt);
}

int debug_at_prompt(Machine *machine, const DebugOptions *options) {
    must_end = options->must_end;
    int script = options->script ? open(options->script, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (options->script && script < 0) {
        fprintf(stderr, "hexsim: %s: %s\n", options->script, strerror(errno));
        return FAILURE_SIMULATOR;
    }
    int in = own_copy(STDIN_FILENO), out = own_copy(STDOUT_FILENO);
    Output output;
    Failure failure;
    if (!output_adopt(&output, out, "standard output", must_end, &failure)) out_of_memory();
    output.interrupts = machine->host;
    Session *session = session_create(machine, output.stream, stderr);
    session->options = options;
    session->moves = true;
    session->colour = isatty(out) && !*(getenv("NO_COLOR") ?: "") && strcmp(getenv("TERM") ?: "dumb", "dumb") != 0;
    open_session(session, options);
    int status = take_commands(session, script, in, &output);
    bool has_failed = session->failed && !isatty(in);
    if (!output_close(&output, true, &failure)) {
        fprintf(stderr, "hexsim: %s\n", failure.text);
        status = FAILURE_SIMULATOR;
    }
    if (script >= 0) close(script);
    close(in);
    close(out);
    return machine->forked || session->control->forks.has_left ? finish_after_fork(session, has_failed) : status;
}
