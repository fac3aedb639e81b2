// The commands that write a value to a file.
#include "debugger/commands/commands.h"

#include "debugger/commands/printing.h"
#include "sim/host/output.h"
#include "base/allocate.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <math.h>
#include <unistd.h>

// A sandboxed guest, or a child of it that is still running, may make a link that leads out of its folder.
static bool open_output(const Session *session, const char *path, Output *output, Failure *failure) {
    Urgency *must_end = session->options->must_end;
    if (!outputs_are_safe(&path, 1, &session->options->inputs, failure)) return false;
    if (!host_is_sandboxed(session->machine->host)) return output_open(output, path, must_end, failure);
    struct open_how how = {O_WRONLY | O_CREAT | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666, RESOLVE_NO_SYMLINKS};
    int descriptor = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
    if (descriptor < 0) {
        fail(failure, FAILURE_SIMULATOR, "cannot write %s: %s", path,
             errno == ELOOP ? "under --sandbox, no symbolic link is followed" : strerror(errno));
        return false;
    }
    bool opened = output_open(output, descriptor_path(descriptor).text, must_end, failure);
    output->path = path;
    close(descriptor);
    return opened;
}

static bool write_file(Session *session, const char *path, const char *header, const uint8_t *bytes, size_t size) {
    Output output;
    Failure failure;
    if (session->confined) return complain(session, "A remote debugger cannot write files under --sandbox.");
    fflush(session->out);
    bool opened = open_output(session, path, &output, &failure);
    if (opened) {
        fputs(header, output.stream);
        fwrite(bytes, 1, size, output.stream);
    }
    if (!opened || !output_close(&output, true, &failure))
        return complain(session, "%c%s.", toupper((unsigned char)*failure.text), failure.text + 1);
    fprintf(session->out, "Wrote %zu bytes to %s.\n", strlen(header) + size, path);
    return true;
}

bool command_dump(Session *session, const char *text) {
    char *path = take_path(&text);
    Value value;
    bool valid =
        evaluate(session, &text, true, &value) &&
        (type_size(&value.type) || complain(session, "The size of that is not known. Try: *(char *)ADDRESS@LENGTH"));
    uint8_t *bytes = valid ? read_value(session, &value) : NULL;
    bool written = bytes && write_file(session, path, "", bytes, type_size(&value.type));
    free(bytes);
    free(path);
    return written;
}

static double brightness(const Type *lane, const uint8_t *bytes) {
    uint64_t number = number_from_bytes(lane, bytes);
    if (type_is(lane, BASE_FLOAT)) return float_of_type(lane, number);
    return type_is(lane, BASE_SIGNED) ? (double)(int64_t)number : (double)number;
}

// In place. Unsigned bytes stay as they are; other lanes go from black at the least to white at the greatest.
static void make_grey(const Type *lane, uint8_t *bytes, size_t count) {
    size_t size = type_size(lane);
    if (size == 1 && type_is(lane, BASE_UNSIGNED)) return;
    double least = INFINITY, greatest = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        double value = brightness(lane, bytes + i * size);
        if (isfinite(value)) least = fmin(least, value), greatest = fmax(greatest, value);
    }
    for (size_t i = 0; i < count; i++) {
        double share = (brightness(lane, bytes + i * size) - least) / (greatest - least);
        bytes[i] = share > 0 ? (uint8_t)lround(fmin(share, 1) * UINT8_MAX) : 0;
    }
}

static bool write_picture(Session *session, const char *path, const char *text) {
    Value value;
    if (!evaluate(session, &text, false, &value)) return false;
    Type lane = value.type;
    uint64_t width = 0;
    for (; type_is_array(&lane); lane = type_inside(lane)) width = type_length(&lane);
    if (!width || !type_is_scalar(&lane))
        return complain(session, "That is no array of numbers. Try: *(char *)ADDRESS@LENGTH");
    if (*text && *text != ',') return complain(session, "Usage: picture FILE EXPR[, WIDTH]");
    if (*text && !evaluate_number(session, text + 1, &width)) return false;
    uint64_t count = type_size(&value.type) / type_size(&lane);
    if (!width || count % width)
        return complain(session, "Its %" PRIu64 " pixels do not make whole rows of that width.", count);
    uint8_t *bytes = read_value(session, &value);
    if (!bytes) return false;
    char header[64];
    snprintf(header, sizeof header, "P5\n%" PRIu64 " %" PRIu64 "\n255\n", width, count / width);
    make_grey(&lane, bytes, count);
    bool written = write_file(session, path, header, bytes, count);
    free(bytes);
    return written;
}

bool command_picture(Session *session, const char *text) {
    char *path = take_path(&text);
    bool written = write_picture(session, path, text);
    free(path);
    return written;
}
