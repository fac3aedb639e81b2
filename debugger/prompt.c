// Where commands come from: a script, a terminal, or a pipe.
#include "debugger/debugger.h"

#include "debugger/allocate.h"
#include "debugger/commands.h"
#include "debugger/source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <readline/history.h>
#include <readline/readline.h>
#include <unistd.h>

// Readline gives its hooks no argument.
static Session *prompting;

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
static int after_signal(void) {
    if (!host_take_interrupt(prompting->machine->host)) return 0;
    rl_crlf();
    rl_replace_line("", 1);
    rl_on_new_line();
    rl_redisplay();
    return 0;
}

// Readline calls its hook only for a signal that interrupts a read, and not for one that comes while it draws.
static int read_key(FILE *terminal) {
    rl_check_signals();
    after_signal();
    return rl_getc(terminal);
}

static void converse(Session *session, FILE *terminal) {
    prompting = session;
    rl_readline_name = "hexsim";
    rl_instream = terminal;
    rl_outstream = session->out;
    rl_completer_word_break_characters = " \t$*&()[]+/,=<>!|^~@";
    rl_completion_entry_function = next_match;
    rl_signal_event_hook = after_signal;
    rl_getc_function = read_key;
    rl_change_environment = 0;
    for (char *line; !session->quitting && (line = readline("(hex) ")); free(line)) {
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

static void run_lines(Session *session, FILE *file) {
    char *line = NULL;
    size_t capacity = 0;
    while (!session->quitting && getline(&line, &capacity, file) >= 0)
        run_command(session, without_byte_order_mark(line));
    if (ferror(file)) session->failed = !complain(session, "Cannot read the commands: %s.", strerror(errno));
    free(line);
}

// The guest may close or replace its standard streams.
static FILE *own_stream(int descriptor, const char *mode) {
    return fdopen(fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), mode) ?: allocated(fopen("/dev/null", mode));
}

static void open_session(Session *session, const DebugOptions *options) {
    char command[32];
    snprintf(command, sizeof command, "goto %" PRIu64, options->packet);
    if (options->stops_at)
        run_command(session, command);
    else if (!options->script)
        show_position(session);
}

int debug_at_prompt(Machine *machine, const DebugOptions *options) {
    FILE *script = options->script ? fopen(options->script, "re") : NULL;
    if (options->script && !script) {
        fprintf(stderr, "hexsim: %s: %s\n", options->script, strerror(errno));
        return FAILURE_SIMULATOR;
    }
    FILE *in = own_stream(STDIN_FILENO, "r"), *out = own_stream(STDOUT_FILENO, "w");
    // What follows a command may be the guest's input; and a forked child that closed a buffered file would move in it.
    setvbuf(in, NULL, _IONBF, 0);
    if (script) setvbuf(script, NULL, _IONBF, 0);
    bool interactive = isatty(fileno(in));
    Session *session = session_create(machine, out, stderr);
    session->moves = true;
    session->colour =
        isatty(fileno(out)) && !*(getenv("NO_COLOR") ?: "") && strcmp(getenv("TERM") ?: "dumb", "dumb") != 0;
    open_session(session, options);
    if (script) run_lines(session, script);
    bool failed = session->failed;
    if (interactive)
        converse(session, in);
    else if (!script)
        run_lines(session, in), failed = session->failed;
    if (script) fclose(script);
    fclose(in);
    fclose(out);
    if (!machine->forked) return failed ? EXIT_FAILURE : EXIT_SUCCESS;
    session_destroy(session);
    return DEBUGGER_LEFT;
}
