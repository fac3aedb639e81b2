#include "cli/runner/notices.h"

#include "base/allocate.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

static ssize_t copy_to_both(void *cookie, const char *data, size_t size) {
    NoticeLog *log = cookie;
    size_t place = atomic_fetch_add(&log->size, size);
    if (place < sizeof log->text) memcpy(log->text + place, data, MIN(size, sizeof log->text - place));
    fwrite(data, 1, size, stderr);
    return (ssize_t)size;
}

FILE *notice_log_stream(NoticeLog *log) {
    FILE *stream = allocated(fopencookie(log, "w", (cookie_io_functions_t){.write = copy_to_both}));
    setvbuf(stream, NULL, _IOLBF, 0);
    return stream;
}

void notice_log_read(const NoticeLog *log, Words *notices) {
    static const char prefix[] = "hexsim: ";
    char *text = allocated(strndup(log->text, MIN(log->size, sizeof log->text)));
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && rest;) {
        if (strncmp(line, prefix, strlen(prefix)) == 0) line += strlen(prefix);
        if (!words_contain(notices, line)) words_add(notices, line);
    }
    free(text);
    if (log->size > sizeof log->text) words_add(notices, "no more notices are shown");
}
