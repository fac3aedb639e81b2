// The commands that show the source, and say where it is.
#include "debugger/commands/commands.h"

#include "debugger/commands/printing.h"
#include "loader/source_path.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { LISTED_LINES = 10 };

static bool find_listed(Session *session, const char *text) {
    StackFrame place;
    return evaluate_place(session, text, &place) && (stack_line(session->machine, &place, &session->listed) ||
                                                     complain(session, "There is no line information for %s.",
                                                              place_value(session->machine, place.real.pc).text));
}

bool command_list(Session *session, const char *text) {
    if (session->confined) return complain(session, "A remote debugger cannot read files under --sandbox.");
    bool goes_on = session->next_line && session->listed.number && (!*text || session->repeating);
    if (!goes_on && !find_listed(session, text)) return false;
    const SourceLine *row = &session->listed;
    StackFrame frame = session_frame(session);
    SourceLine here;
    unsigned first = goes_on ? session->next_line : row->number > LISTED_LINES / 2 ? row->number - LISTED_LINES / 2 : 1;
    bool is_here = stack_line(session->machine, &frame, &here) && !strcmp(here.file, row->file);
    if (print_source(&session->source_map, row, first, first + LISTED_LINES - 1, is_here ? here.number : UINT32_MAX,
                     session->out)) {
        session->next_line = first + LISTED_LINES;
        return true;
    }
    return complain(session, "Cannot read line %u of %s.%s", first, source_path(&(SourcePath){0}, row),
                    goes_on ? "" : " If the sources have moved, say where: directory FOLDER");
}

static bool add_rule(Session *session, const char *from, const char *text) {
    char *to = take_path(&text);
    struct stat status;
    bool valid = *to && !*text ? (!stat(to, &status) && S_ISDIR(status.st_mode)) ||
                                     complain(session, "There is no folder \"%s\".", to)
                               : complain(session, "Give %s. Put a name that has spaces in double quotes.",
                                          from ? "two folders" : "one folder");
    if (valid) source_map_add(&session->source_map, from, to);
    free(to);
    return valid;
}

bool command_directory(Session *session, const char *text) {
    if (session->confined) return complain(session, "A remote debugger cannot read files under --sandbox.");
    if (!*text) source_map_clear(&session->source_map);
    return !*text || add_rule(session, NULL, text);
}

bool command_substitute_path(Session *session, const char *text) {
    if (session->confined) return complain(session, "A remote debugger cannot read files under --sandbox.");
    char *from = take_path(&text);
    bool added = add_rule(session, from, text);
    free(from);
    return added;
}
