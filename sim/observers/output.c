#include "sim/observers/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static ssize_t write_all(void *cookie, const char *data, size_t size) {
    Output *output = cookie;
    for (size_t done = 0; done < size && !output->error && getpid() == output->owner;) {
        ssize_t written = write(output->descriptor, data + done, size - done);
        if (written >= 0)
            done += written;
        else if (errno != EINTR)
            output->error = errno;
    }
    return (ssize_t)size;
}

static bool is_same_inode(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) && is_same_inode(&first, &second);
}

// Opening /dev/stdout anew would write over what the guest prints there.
static int standard_stream_at(const char *path) {
    struct stat file, stream;
    for (int number = STDOUT_FILENO; number <= STDERR_FILENO && stat(path, &file) == 0; number++)
        if (fstat(number, &stream) == 0 && is_same_inode(&file, &stream)) return number;
    return -1;
}

bool output_open(Output *output, const char *path, Failure *failure) {
    int standard = standard_stream_at(path);
    *output = (Output){.path = path, .owner = getpid(), .borrowed = standard >= 0};
    output->descriptor = output->borrowed ? fcntl(standard, F_DUPFD_CLOEXEC, 3)
                                          : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (output->descriptor >= 0) output->stream = fopencookie(output, "w", (cookie_io_functions_t){.write = write_all});
    if (output->stream && output->borrowed) setvbuf(output->stream, NULL, _IOLBF, 0);
    if (output->stream) return true;
    fail(failure, FAILURE_SIMULATOR, "cannot write %s: %s", path, strerror(errno));
    if (output->descriptor >= 0) close(output->descriptor);
    return false;
}

// Emptied first, since the path may be a link.
static void discard(const Output *output) {
    struct stat entry;
    if (output->borrowed || truncate(output->path, 0) != 0) return;
    if (lstat(output->path, &entry) == 0 && S_ISREG(entry.st_mode)) unlink(output->path);
}

bool output_close(Output *output, bool whole, Failure *failure) {
    if (!output->stream) return true;
    fclose(output->stream);
    output->stream = NULL;
    if (close(output->descriptor) != 0 && !output->error) output->error = errno;
    if (output->error || !whole) discard(output);
    return !output->error ||
           fail(failure, FAILURE_SIMULATOR, "cannot write %s: %s", output->path, strerror(output->error));
}

void print_in_line(const char *text, FILE *out) {
    for (; *text; text++) fputc_unlocked((uint8_t)*text < ' ' ? '?' : *text, out);
}

void print_last_in_line(const char *text, FILE *out) {
    print_in_line(text, out);
    fputc('\n', out);
}

// The bytes in the UTF-8 character at `text`, or 0 if it is not one.
static int character_bytes(const uint8_t *text) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (*text < 0x80) return 1;
    int bytes = __builtin_clz(~((uint32_t)*text << 24));
    if (bytes < 2 || bytes > 4) return 0;
    uint32_t code = *text & 0x7f >> bytes;
    for (int i = 1; i < bytes; i++) {
        if (text[i] >> 6 != 2) return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    return code < least[bytes] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ? 0 : bytes;
}

void print_json_string(const char *text, FILE *out) {
    fputc('"', out);
    for (int bytes; *text; text += bytes ?: 1) {
        bytes = character_bytes((const uint8_t *)text);
        if (!bytes || (uint8_t)*text < ' ')
            fprintf(out, "\\u%04x", bytes ? *text : 0xfffd);
        else
            fprintf(out, "%s%.*s", strchr("\"\\", *text) ? "\\" : "", bytes, text);
    }
    fputc('"', out);
}
