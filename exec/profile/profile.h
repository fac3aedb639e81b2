// Exact counts of what ran: how often each packet did, where its branches went, and how long its calls took.
// They are the same under every engine.
#pragma once

#include "exec/profile/counts.h"

Profile *profile_create(const ProfileOptions *options); // NULL if the host is out of memory
void profile_destroy(Profile *profile);

bool profile_passed_call_limit(const Profile *profile); // some thread has had MAX_STACK_CALLS calls open

// Ends the calls that are still under way, and gives the packets that have run, by address, in an array for the caller
// to free. Code that was overwritten makes several at one address. NULL if the host ran out of memory at any time.
const PacketProfile **profile_finish(Profile *profile, size_t *count);
