// The constants of openat and fcntl whose numbers are not those of every host.
#pragma once

enum {
    GUEST_O_DIRECT = 040000,
    GUEST_O_LARGEFILE = 0100000,
    GUEST_O_DIRECTORY = 0200000,
    GUEST_O_NOFOLLOW = 0400000,
};

enum { GUEST_F_GETLK64 = 12, GUEST_F_SETLK64, GUEST_F_SETLKW64 };
