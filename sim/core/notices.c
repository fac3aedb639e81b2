#include "sim/core/notices.h"

#include "base/escape.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

typedef struct Notice {
    struct Notice *next;
    char text[256];
} Notice;

enum { MAX_NOTICES = 100 }; // a guest can provoke any number

void machine_notice(Machine *machine, const char *format, ...) {
    if (!machine->options.notices) return;
    Notice notice = {.next = machine->notices_given};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notice.text, sizeof notice.text, format, arguments);
    va_end(arguments);
    unsigned count = 0;
    for (const Notice *given = notice.next; given; given = given->next)
        if (!strcmp(given->text, notice.text) || ++count > MAX_NOTICES) return;
    fputs("hexsim: ", machine->options.notices);
    put_line(count < MAX_NOTICES ? notice.text : "no more notices are shown", machine->options.notices);
    Notice *kept = malloc(sizeof notice);
    if (kept) machine->notices_given = memcpy(kept, &notice, sizeof notice);
}

void machine_release_notices(Machine *machine) {
    for (Notice *notice = machine->notices_given, *next; notice; notice = next) {
        next = notice->next;
        free(notice);
    }
}
