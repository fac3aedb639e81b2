#include "cli/runner/output.h"

#include "cli/runner/text.h"
#include "cli/values.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void output_check(const char *path) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    char *copy = obtained(strdup(path));
    int error = access(exists || !*path ? path : dirname(copy), W_OK) != 0 ? errno : 0;
    free(copy);
    if (exists && S_ISDIR(status.st_mode)) error = EISDIR;
    if (error) usage_error("cannot write %s: %s", path, strerror(error));
}

bool output_write(const char *path, void (*write)(void *context, FILE *out), void *context) {
    struct stat status;
    bool in_place = lstat(path, &status) == 0 && !S_ISREG(status.st_mode); // a device, a pipe or a link
    char *draft = in_place ? NULL : formatted("%s.%d", path, getpid());
    FILE *out = draft ? fopen(draft, "wxe") : fopen(path, "we");
    bool written = out;
    if (out) {
        write(context, out);
        written = !ferror(out);
        written = fclose(out) == 0 && written && (!draft || rename(draft, path) == 0);
    }
    if (!written) fprintf(stderr, "%s: cannot write %s: %s\n", program_invocation_short_name, path, strerror(errno));
    if (!written && out && draft) unlink(draft);
    free(draft);
    return written;
}
