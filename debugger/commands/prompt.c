// Where commands come from: a script, a terminal, or a pipe.
#include "debugger/debugger.h"

#include "debugger/commands/commands.h"
#include "debugger/control/source.h"
#include "debugger/control/waiting.h"
#include "sim/core/report.h"
#include "base/allocate.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <readline/history.h>
#include <readline/readline.h>
#include <unistd.h>

// Readline gives its hooks no argument.
static Session *prompting;
static Urgency *must_end;

typedef struct Matches {
    const char *start;
    char **names;
    size_t count;
} Matches;

static void add_match(void *context, const char *name) {
    Matches *matches = context;
    if (strncmp(name, matches->start, strlen(matches->start)) != 0) return;
    matches->names = (char **)allocated(reallocarray((void *)matches->names, matches->count + 1, sizeof(char *)));
    matches->names[matches->count++] = allocated(strdup(name));
}

static char *next_match(const char *word, int index) {
    static Matches matches;
    if (index == 0) {
        char *line = allocated(strndup(rl_line_buffer, rl_point - strlen(word)));
        matches.start = word;
        visit_completions(prompting, line, add_match, &matches);
        free(line);
    }
    return matches.count ? matches.names[--matches.count] : NULL;
}

// Ctrl-C at the prompt abandons the line.
static bool attend_to_signals(void) {
    rl_check_signals();
    if (must_end()) return true;
    if (!host_take_interrupt(prompting->machine->host)) return false;
    rl_crlf();
    rl_replace_line("", 1);
    rl_on_new_line();
    rl_redisplay();
    return false;
}

static int read_key(FILE *terminal) {
    return await_input(fileno(terminal), attend_to_signals) ? rl_getc(terminal) : READERR;
}

static bool goes_on(const Session *session, const Output *output) {
    return !session->quitting && !output->error && !must_end();
}

static void converse(Session *session, FILE *terminal, const Output *output) {
    prompting = session;
    rl_readline_name = "hexsim";
    rl_instream = terminal;
    rl_outstream = session->out;
    rl_completer_word_break_characters = " \t$*&()[]+/,=<>!|^~@";
    rl_completion_entry_function = next_match;
    rl_getc_function = read_key;
    rl_change_environment = 0;
    for (char *line; goes_on(session, output) && (line = readline("(hex) ")) && !must_end(); free(line)) {
        host_take_interrupt(session->machine->host);
        if (!*skip_blanks(line)) {
            repeat_command(session);
            continue;
        }
        add_history(line);
        run_command(session, line);
    }
    if (!session->quitting) fputc('\n', session->out);
}

// A byte at a time: what follows a command may be the guest's input, and a forked child shares the file's position.
static bool read_line(int descriptor, char **line, size_t *capacity) {
    for (size_t length = 0;; length++) {
        if (length == *capacity) *line = allocated(realloc(*line, *capacity = 2 * length + 128));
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

// Gives the exit status.
static int take_commands(Session *session, int script, int in, const Output *output) {
    if (script >= 0) run_lines(session, script, output);
    bool failed = session->failed;
    if (isatty(in)) {
        FILE *terminal = allocated(fdopen(own_copy(in), "r"));
        converse(session, terminal, output);
        fclose(terminal);
    } else if (script < 0) {
        run_lines(session, in, output);
        failed = session->failed;
    }
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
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
    session->moves = true;
    session->colour = isatty(out) && !*(getenv("NO_COLOR") ?: "") && strcmp(getenv("TERM") ?: "dumb", "dumb") != 0;
    open_session(session, options);
    int status = take_commands(session, script, in, &output);
    if (!output_close(&output, true, &failure)) {
        fprintf(stderr, "hexsim: %s\n", failure.text);
        status = FAILURE_SIMULATOR;
    }
    if (script >= 0) close(script);
    close(in);
    close(out);
    if (!machine->forked) return status;
    session_destroy(session);
    return DEBUGGER_LEFT;
}
