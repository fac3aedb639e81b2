#include "sim/linux/constant_names.h"

#include "sim/linux/file_constants.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>

// A name applies when the bits under its mask have its value.
typedef struct Name {
    uint32_t mask, value;
    const char *text;
} Name;

// clang-format off
#define FLAG(name) {name, name, #name}
#define GUEST_FLAG(name) {GUEST_##name, GUEST_##name, #name}
#define FIELD(mask, name) {mask, name, #name}
#define VALUE(name) {~0u, name, #name}
#define GUEST_VALUE(name) {~0u, GUEST_##name, #name}
#define NAMES(...) (const Name[]){__VA_ARGS__, {0}}
#define FILE_FLAGS \
    FLAG(O_CREAT), FLAG(O_EXCL), FLAG(O_NOCTTY), FLAG(O_TRUNC), FLAG(O_APPEND), FLAG(O_NONBLOCK), FLAG(O_SYNC), \
    FLAG(O_DSYNC), GUEST_FLAG(O_DIRECT), GUEST_FLAG(O_LARGEFILE), GUEST_FLAG(O_DIRECTORY), GUEST_FLAG(O_NOFOLLOW), \
    FLAG(O_NOATIME), FLAG(O_CLOEXEC), FLAG(O_PATH)

static const Name *const names[ARG_KIND_COUNT] = {
    [ARG_OPEN_FLAGS] = NAMES(FIELD(O_ACCMODE, O_RDONLY), FIELD(O_ACCMODE, O_WRONLY), FIELD(O_ACCMODE, O_RDWR),
        FILE_FLAGS),
    [ARG_FILE_FLAGS] = NAMES(FILE_FLAGS),
    [ARG_AT_FLAGS] = NAMES(FLAG(AT_SYMLINK_NOFOLLOW), FLAG(AT_REMOVEDIR), FLAG(AT_SYMLINK_FOLLOW),
        FLAG(AT_NO_AUTOMOUNT), FLAG(AT_EMPTY_PATH)),
    [ARG_PROTECTION] = NAMES(VALUE(PROT_NONE), FLAG(PROT_READ), FLAG(PROT_WRITE), FLAG(PROT_EXEC)),
    [ARG_MAP_FLAGS] = NAMES(FLAG(MAP_SHARED), FLAG(MAP_PRIVATE), FLAG(MAP_FIXED), FLAG(MAP_ANONYMOUS),
        FLAG(MAP_NORESERVE), FLAG(MAP_POPULATE), FLAG(MAP_STACK), FLAG(MAP_FIXED_NOREPLACE)),
    [ARG_CLONE_FLAGS] = NAMES(FLAG(CLONE_VM), FLAG(CLONE_FS), FLAG(CLONE_FILES), FLAG(CLONE_SIGHAND), FLAG(CLONE_VFORK),
        FLAG(CLONE_THREAD), FLAG(CLONE_SYSVSEM), FLAG(CLONE_SETTLS), FLAG(CLONE_PARENT_SETTID),
        FLAG(CLONE_CHILD_CLEARTID), FLAG(CLONE_DETACHED), FLAG(CLONE_CHILD_SETTID), FIELD(CSIGNAL, SIGCHLD)),
    [ARG_FUTEX_OP] = NAMES(FIELD(0x7f, FUTEX_WAIT), FIELD(0x7f, FUTEX_WAKE), FIELD(0x7f, FUTEX_REQUEUE),
        FIELD(0x7f, FUTEX_CMP_REQUEUE), FIELD(0x7f, FUTEX_WAKE_OP), FIELD(0x7f, FUTEX_LOCK_PI),
        FIELD(0x7f, FUTEX_UNLOCK_PI), FIELD(0x7f, FUTEX_TRYLOCK_PI), FIELD(0x7f, FUTEX_WAIT_BITSET),
        FIELD(0x7f, FUTEX_WAKE_BITSET), FLAG(FUTEX_PRIVATE_FLAG), FLAG(FUTEX_CLOCK_REALTIME)),
    [ARG_FCNTL_OP] = NAMES(VALUE(F_DUPFD), VALUE(F_GETFD), VALUE(F_SETFD), VALUE(F_GETFL), VALUE(F_SETFL),
        GUEST_VALUE(F_GETLK64), GUEST_VALUE(F_SETLK64), GUEST_VALUE(F_SETLKW64), VALUE(F_DUPFD_CLOEXEC)),
    [ARG_IOCTL_OP] = NAMES(VALUE(TCGETS), VALUE(TCSETS), VALUE(TCSETSW), VALUE(TCSETSF), VALUE(TIOCGWINSZ),
        VALUE(TIOCSWINSZ), VALUE(FIONREAD), VALUE(FIONBIO)),
    [ARG_WHENCE] = NAMES(VALUE(SEEK_SET), VALUE(SEEK_CUR), VALUE(SEEK_END)),
    [ARG_MASK_OP] = NAMES(VALUE(SIG_BLOCK), VALUE(SIG_UNBLOCK), VALUE(SIG_SETMASK)),
    [ARG_CLOCK] = NAMES(VALUE(CLOCK_REALTIME), VALUE(CLOCK_MONOTONIC), VALUE(CLOCK_PROCESS_CPUTIME_ID),
        VALUE(CLOCK_THREAD_CPUTIME_ID), VALUE(CLOCK_MONOTONIC_RAW), VALUE(CLOCK_BOOTTIME)),
};
// clang-format on

void print_constant_names(ArgKind kind, uint32_t value, FILE *out) {
    const char *separator = "";
    uint32_t named = 0;
    for (const Name *name = names[kind]; name->text; name++) {
        if ((value & name->mask) != name->value || named & name->mask) continue;
        fprintf(out, "%s%s", separator, name->text);
        separator = "|";
        named |= name->mask;
    }
    if (value & ~named || !named) fprintf(out, "%s%#x", separator, value & ~named);
}
