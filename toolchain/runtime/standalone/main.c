// What the first thread does between start.S and main.
#include "examples/standalone/supervisor.h"
#include "toolchain/runtime/standalone/standalone.h"
#include "toolchain/runtime/start_up.h"

enum { COMMAND_LINE_BYTES = 4096, SYSCFG_V2X = 1 << 7, NOTE_LENGTH_WORD = 5 };

int main(int argc, char **argv);
int __libc_start_main(int (*main)(int, char **), int argc, char **argv, void *init, void *fini, void *loader_fini);

static void choose_vector_length(void) {
    extern const uint32_t __notes_start[] __attribute__((weak)), __notes_end[] __attribute__((weak));
    if ((uintptr_t)__notes_start < (uintptr_t)__notes_end && __notes_start[NOTE_LENGTH_WORD] == 128)
        WRITE_SYSTEM(syscfg, READ_SYSTEM(syscfg) | SYSCFG_V2X);
}

void __run_main(void) {
    static char line[COMMAND_LINE_BYTES], *words[COMMAND_LINE_BYTES / 2 + 1 + sizeof(Environment) / sizeof(char *)];
    choose_vector_length();
    unbuffer_output();
    if (ASK_HOST(HOST_GET_CMDLINE, (uintptr_t)line, sizeof line).value) {
        static const char message[] = "the command line is longer than a standalone program's 4095 bytes\n";
        ASK_HOST(HOST_WRITE, 2, (uintptr_t)message, sizeof message - 1);
        semihost(HOST_EXIT, NULL, 125);
    }
    int count = 0;
    for (char *at = line; *at; at++) {
        if (*at != ' ' && (at == line || !at[-1])) words[count++] = at;
        if (*at == ' ') *at = '\0';
    }
    describe_file((Environment *)&words[count + 1]);
    __libc_start_main(main, count, words, NULL, NULL, NULL);
    __builtin_unreachable();
}
