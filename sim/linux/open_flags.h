// The flags of openat whose numbers differ between hosts.
#pragma once

enum {
    GUEST_O_DIRECT = 040000,
    GUEST_O_LARGEFILE = 0100000,
    GUEST_O_DIRECTORY = 0200000,
    GUEST_O_NOFOLLOW = 0400000,
};
