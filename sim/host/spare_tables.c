#include "sim/host/spare_tables.h"

#include "base/record_locks.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int copy_descriptors(Host *host, SpareTable *spare) {
    if (!(spare->descriptors = malloc(host->descriptor_room * sizeof(Descriptor)))) return -ENOMEM;
    for (spare->descriptor_end = 0; spare->descriptor_end < host->descriptor_end; spare->descriptor_end++) {
        Descriptor *own = &host->descriptors[spare->descriptor_end], *copy = &spare->descriptors[spare->descriptor_end];
        if (own->pace == PACE_GUEST) own->pace = PACE_OUTSIDE; // the copy may leave with execve
        *copy = *own;
        if (own->open && (copy->host = fcntl(own->host, F_DUPFD_CLOEXEC, 3)) < 0) return -EAGAIN;
    }
    return 0;
}

static int copy_directory(const Host *host, SpareTable *spare) {
    spare->directory = host->directory == AT_FDCWD ? AT_FDCWD : fcntl(host->directory, F_DUPFD_CLOEXEC, 3);
    spare->directory_is_foreign = host->directory_is_foreign;
    spare->has_directory = spare->directory != -1;
    return spare->has_directory ? 0 : -EAGAIN;
}

int spare_table_fill(Host *host, unsigned number, bool descriptors, bool directory) {
    SpareTable *spare = &host->spares[number - 1];
    spare_table_drop(host, number, true, true);
    int error = (descriptors ? copy_descriptors(host, spare) : 0) ?: directory ? copy_directory(host, spare) : 0;
    if (error) spare_table_drop(host, number, true, true);
    return error;
}

#define SWAP(a, b)                \
    do {                          \
        __typeof__(a) held = (a); \
        (a) = (b);                \
        (b) = held;               \
    } while (0)

void spare_tables_swap(Host *host, unsigned for_descriptors, unsigned for_directory) {
    SpareTable *spare = for_descriptors ? &host->spares[for_descriptors - 1] : NULL;
    if (spare && spare->descriptors) {
        for (int i = 0; i < host->descriptor_end || i < spare->descriptor_end; i++)
            SWAP(host->descriptors[i], spare->descriptors[i]);
        SWAP(host->descriptor_end, spare->descriptor_end);
    }
    spare = for_directory ? &host->spares[for_directory - 1] : NULL;
    if (spare && spare->has_directory) {
        SWAP(host->directory, spare->directory);
        SWAP(host->directory_is_foreign, spare->directory_is_foreign);
    }
}

void spare_table_drop(Host *host, unsigned number, bool descriptors, bool directory) {
    SpareTable *spare = &host->spares[number - 1];
    if (descriptors && spare->descriptors) {
        for (int i = 0; i < spare->descriptor_end; i++)
            if (spare->descriptors[i].open) close_unless_locked(spare->descriptors[i].host);
        free(spare->descriptors);
        spare->descriptors = NULL;
    }
    if (directory && spare->has_directory && spare->directory != AT_FDCWD) close(spare->directory);
    spare->has_directory &= !directory;
}

void spare_tables_release(Host *host) {
    for (unsigned number = 1; number <= SPARE_TABLES; number++) spare_table_drop(host, number, true, true);
}
