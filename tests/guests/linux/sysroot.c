// Tries to change the folder that argv[2] names, which holds `file`, `link` to that, and an empty `folder`.
// Each case exits with its errno.
#include "tests/guests/linux/linux.h"

enum { O_TRUNC = 01000, O_TMPFILE = 020200000, FCHMODAT = 53, FCHOWNAT = 54, FCHOWN = 55, REMOVE_FOLDER = 0x200 };

static const char *in(const char *name) {
    static char texts[2][1000], turn;
    char *text = texts[turn++ % 2], *end = text;
    for (const char *from = arguments[2]; *from;) *end++ = *from++;
    for (*end++ = '/'; (*end++ = *name++);) continue;
    return text;
}

static int folder(void) { return sys(OPENAT, HERE, in("folder"), O_RDONLY); }
static int file(void) { return sys(OPENAT, HERE, in("file"), O_RDONLY); }
static void end_with(long result) { exit(result < 0 ? -result : 0); }

#define ATTEMPT(name, ...) \
    CASE(name) { end_with((__VA_ARGS__)); }

ATTEMPT(open_to_write, sys(OPENAT, HERE, in("file"), O_RDWR))
ATTEMPT(open_to_empty, sys(OPENAT, HERE, in("file"), O_RDONLY | O_TRUNC))
ATTEMPT(open_to_replace, sys(OPENAT, HERE, in("link"), O_WRONLY | O_CREAT | O_TRUNC, 0644))
ATTEMPT(open_again, sys(DUP3, file(), 9, 0), sys(OPENAT, HERE, "/proc/self/fd/9", O_WRONLY))
ATTEMPT(truncate, sys(TRUNCATE, in("file"), 0, 0, 0))
ATTEMPT(change_mode, sys(FCHMODAT, HERE, in("file"), 0600))
ATTEMPT(change_owner, sys(FCHOWNAT, HERE, in("link"), -1, -1, 0x100))
ATTEMPT(change_times, sys(UTIMENSAT, HERE, in("file"), 0, 0))
ATTEMPT(change_mode_by_descriptor, sys(FCHMOD, file(), 0600))
ATTEMPT(change_owner_by_descriptor, sys(FCHOWN, file(), -1, -1))
ATTEMPT(change_times_by_descriptor, sys(UTIMENSAT, file(), 0, 0, 0))
ATTEMPT(remove_file, sys(UNLINKAT, HERE, in("link"), 0))
ATTEMPT(remove_folder, sys(UNLINKAT, HERE, in("folder"), REMOVE_FOLDER))
ATTEMPT(move_away, sys(RENAMEAT, HERE, in("file"), HERE, "mine"))
ATTEMPT(move_over, create("mine", "", 0), sys(RENAMEAT, HERE, "mine", HERE, in("file")))
ATTEMPT(link_away, sys(LINKAT, HERE, in("file"), HERE, "mine", 0))
ATTEMPT(link_into, create("mine", "", 0), sys(LINKAT, HERE, "mine", folder(), "new", 0))
ATTEMPT(make_file, sys(OPENAT, folder(), "new", O_CREAT, 0644))
ATTEMPT(make_file_without_name, sys(OPENAT, HERE, in("folder"), O_RDWR | O_TMPFILE, 0644))
ATTEMPT(make_folder, sys(MKDIRAT, folder(), "new/", 0755))
ATTEMPT(make_fifo, sys(MKNODAT, folder(), "new", 010644, 0))
ATTEMPT(make_link, sys(SYMLINKAT, "x", folder(), "new"))
ATTEMPT(make_file_through_link, sys(OPENAT, HERE, "to_nothing", O_WRONLY | O_CREAT, 0644))
ATTEMPT(from_inside, sys(CHDIR, in("folder")), sys(UNLINKAT, HERE, "../file", 0))
