#include "cli/runner/files.h"

#include "cli/runner/pool.h"
#include "cli/streams.h"
#include "cli/values.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

static bool complain(const Failure *failure) {
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, failure->text);
    return false;
}

static ssize_t write_without_holding_tests(void *cookie, const char *data, size_t size) {
    Output *output = cookie;
    for (size_t done = 0; done < size && !output->error; done += PIPE_BUF) { // the room that a poll promises
        pool_await_room(STDOUT_FILENO);
        fwrite(data + done, 1, MIN(size - done, PIPE_BUF), output->stream);
        fflush(output->stream);
    }
    return (ssize_t)size;
}

Output *file_guard_standard_streams(void) {
    static Output output, errors;
    Failure failure;
    reserve_standard_streams();
    survive_failed_writes();
    if (!output_adopt(&output, STDOUT_FILENO, "standard output", pool_is_interrupted, &failure) ||
        !output_adopt(&errors, STDERR_FILENO, "standard error", pool_is_interrupted, &failure)) {
        complain(&failure);
        exit(usage_status);
    }
    setvbuf(output.stream, NULL, _IOFBF, 0);
    stdout = allocated(fopencookie(&output, "w", (cookie_io_functions_t){.write = write_without_holding_tests}));
    stderr = errors.stream;
    setvbuf(stdout, NULL, _IOFBF, 0);
    return &output;
}

void file_open(Output *file, const char *path) {
    Failure failure;
    if (!output_open(file, path, pool_is_interrupted, &failure)) usage_error("%s", failure.text);
}

bool file_close(Output *file) {
    Failure failure;
    return output_close(file, true, &failure) || complain(&failure);
}

bool file_withhold(Output *file, const char *cause) {
    if (!file->stream) return true;
    output_close(file, false, &(Failure){0});
    fprintf(stderr, "%s: %s is not written, since %s\n", program_invocation_short_name, file->path, cause);
    return false;
}

bool file_flush(Output *file) {
    Failure failure;
    fflush(stdout);
    return output_flush(file, &failure) || complain(&failure);
}
