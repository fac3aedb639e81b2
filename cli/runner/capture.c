#include "cli/runner/capture.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

int capture_open(Capture *capture, size_t head_limit) {
    int ends[2] = {-1, -1};
    if (pipe2(ends, O_CLOEXEC) == 0) fcntl(ends[0], F_SETFL, O_NONBLOCK);
    *capture = (Capture){.descriptor = ends[0],
                         .head_limit = head_limit,
                         .head = allocated(malloc(head_limit)),
                         .tail = allocated(malloc(CAPTURE_END_BYTES))};
    return ends[1];
}

static void close_pipe(Capture *capture) {
    if (capture->descriptor >= 0) close(capture->descriptor);
    capture->descriptor = -1;
}

void capture_release(Capture *capture) {
    close_pipe(capture);
    free(capture->head);
    free(capture->tail);
}

bool capture_read(Capture *capture) {
    size_t place = capture->total % CAPTURE_END_BYTES;
    char *block = capture->tail + place;
    ssize_t size = capture->descriptor < 0 ? 0 : read(capture->descriptor, block, CAPTURE_END_BYTES - place);
    if (size == 0) close_pipe(capture);
    if (size <= 0) return false;
    if (capture->total < capture->head_limit)
        memcpy(capture->head + capture->total, block, MIN((size_t)size, capture->head_limit - capture->total));
    if (capture->cases) cases_read(capture->cases, block, size);
    capture->total += size;
    return true;
}

Text capture_head(const Capture *capture) {
    Text text;
    FILE *out = text_writer(&text);
    fwrite(capture->head, 1, MIN(capture->total, capture->head_limit), out);
    fclose(out);
    return text;
}

Text capture_excerpt(const Capture *capture) {
    if (!capture->total) return (Text){0};
    size_t head = MIN(capture->total, CAPTURE_END_BYTES), tail = MIN(capture->total - head, CAPTURE_END_BYTES);
    Text text;
    FILE *out = text_writer(&text);
    fwrite(capture->head, 1, head, out);
    if (head + tail < capture->total) fprintf(out, "\n[%zu bytes left out]\n", capture->total - head - tail);
    for (size_t at = capture->total - tail; at < capture->total; at++)
        fputc(capture->tail[at % CAPTURE_END_BYTES], out);
    fclose(out);
    return text;
}
