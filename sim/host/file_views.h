// The files behind the guest's private mappings, for when a page has to be read again. Each is held by a mapping of the
// host's, which unlike a descriptor counts against no limit and can be dropped without the guest's record locks.
#pragma once

#include "sim/host/calls.h"

typedef struct FileViews {
    char **pages;        // by the guest's address, or NULL before the first view
    uint32_t first, end; // the pages outside have never had one
} FileViews;

// These serve the HOST_ calls on views.
int views_add(FileViews *views, uint32_t address, uint64_t size, int descriptor, int64_t offset);
int views_move(FileViews *views, uint32_t from, uint64_t old_size, uint32_t to, uint64_t size);
void views_drop(FileViews *views, uint32_t address, uint64_t size);
int64_t views_read(const FileViews *views, uint32_t address, void *to, int64_t size);

void views_release(FileViews *views); // which leaves them empty
