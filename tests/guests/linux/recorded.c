// Short runs whose recordings are the fuzzer's seeds. Together they have every kind of block and entry.
#include "tests/guests/linux/linux.h"

CASE(files) {
    static char buffer[512];
    int file = sys(MEMFD_CREATE, "file", 0), ends[2];
    write(file, "text", 4);
    sys(PREAD, file, buffer, sizeof buffer, 0, 0, 0);
    sys(FSTAT, file, buffer);
    sys(GETDENTS, sys(OPENAT, HERE, "/dev/fd", O_DIRECTORY), buffer, sizeof buffer);
    sys(READLINKAT, HERE, "/proc/self/exe", buffer, sizeof buffer);
    sys(READ, sys(OPENAT, HERE, "/proc/self/maps", O_RDONLY), buffer, sizeof buffer);
    sys(GETCWD, buffer, sizeof buffer);
    sys(UNAME, buffer);
    sys(PIPE2, ends, 0);
    write(ends[1], (char *)sys(MMAP, 0, PAGE, PROT_READ, MAP_PRIVATE, file, 0), 4);
    sys(PPOLL, ((int[2]){ends[0], POLLIN}), 1, 0, 0);
    sys(READ, ends[0], buffer, sizeof buffer);
    print("done\n");
}

CASE(sockets) {
    enum { SOCKETPAIR = 199, GETSOCKNAME = 204, SENDMSG = 211, RECVMSG = 212 };
    char data[8] = "data", name[16];
    int ends[2], rights[4] = {16, 1, 1, 0}, size = sizeof name;
    long piece[2] = {(long)data, sizeof data}, message[7] = {0, 0, (long)piece, 1, (long)rights, sizeof rights};
    sys(SOCKETPAIR, 1, 2, 0, ends);
    sys(SENDMSG, ends[0], message, 0);
    sys(RECVMSG, ends[1], message, 0);
    sys(GETSOCKNAME, ends[0], name, &size);
}

static void note(int signal, SignalInfo *info, Context *context) { print("signal\n"); }

CASE(children) {
    int file = sys(MEMFD_CREATE, "shared", 0);
    write(file, "text", 4);
    char *shared = map_pages(1, PROT_RW, MAP_SHARED),
         *mapped = (char *)sys(MMAP, 0, PAGE, PROT_RW, MAP_SHARED, file, 0);
    handle(SIGUSR1, note, SA_RESTART);
    int child = fork();
    if (!child) {
        *shared = *mapped = 'x';
        print("child\n");
        sys(KILL, sys(GETPPID), SIGUSR1);
        exit(0);
    }
    wait_status(child);
    sleep_for(1);
    print(shared);
    print(mapped);
    sys(EXECVE, "missing", arguments, environment);
    sys(EXECVE, arguments[0], ((char *[]){arguments[0], "files", NULL}), environment);
}
