#include "base/record_locks.h"

#include <fcntl.h>
#include <unistd.h>

// Unlike F_GETLK, this question finds the locks of the process that asks.
bool has_record_lock(int descriptor) {
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

void close_unless_locked(int descriptor) {
    if (!has_record_lock(descriptor)) close(descriptor);
}
