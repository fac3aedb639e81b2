#include "exec/profile/profile.h"

#include "exec/profile/recording.h"

#include <search.h>
#include <stdlib.h>

Profile *profile_create(const ProfileOptions *options) {
    Profile *profile = malloc(sizeof *profile);
    if (!profile) return NULL;
    *profile = (Profile){
        .follow_slowly = profile_follow_slowly, .options = *options, .packets.slot_bytes = sizeof(PacketProfile *)};
    if (!profile_add_stack(profile)) {
        profile_destroy(profile);
        return NULL;
    }
    profile->stack = profile->stacks[0];
    return profile;
}

static void list_edge(const void *node, VISIT visit, int depth) {
    (void)depth;
    if (visit != postorder && visit != leaf) return;
    Edge *edge = *(Edge *const *)node;
    edge->next = edge->from->edges;
    edge->from->edges = edge;
}

static void list_packets(void *context, void *slot) {
    const PacketProfile ***end = (const PacketProfile ***)context;
    for (const PacketProfile *packet = *(PacketProfile **)slot; packet; packet = packet->next) {
        twalk(packet->edge_tree, list_edge);
        if (packet->runs) *(*end)++ = packet;
    }
}

const PacketProfile **profile_finish(Profile *profile, size_t *count) {
    for (unsigned thread = 0; thread < profile->thread_count; thread++) {
        profile_switch_thread(profile, thread);
        while (profile->stack.top > profile->stack.first) end_top_call(profile, profile->stack.time);
    }
    const PacketProfile **list = profile->failed ? NULL : calloc(profile->packet_count + 1, sizeof(PacketProfile *)),
                        **end = list;
    if (!list) return NULL;
    address_map_visit(&profile->packets, list_packets, (void *)&end);
    *count = end - list;
    return list;
}

bool profile_passed_call_limit(const Profile *profile) { return profile->cut_calls_short; }

static void leave_edge(void *edge) { (void)edge; }

static void release_trees(void *context, void *slot) {
    (void)context;
    for (const PacketProfile *packet = *(PacketProfile **)slot; packet; packet = packet->next)
        tdestroy(packet->edge_tree, leave_edge);
}

void profile_destroy(Profile *profile) {
    if (!profile) return;
    if (profile->thread_count) profile->stacks[profile->thread] = profile->stack;
    for (unsigned thread = 0; thread < profile->thread_count; thread++) free(profile->stacks[thread].first);
    free(profile->stacks);
    address_map_visit(&profile->packets, release_trees, NULL);
    address_map_release(&profile->packets);
    free(profile);
}
