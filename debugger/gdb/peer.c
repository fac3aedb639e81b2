// SO_PEERCRED does not work for TCP, but the kernel's tables of sockets name each one's owner.
#include "debugger/gdb/peer.h"

#include "base/allocate.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

// Some kernels list a socket that has been closed as root's, so its owner proves nothing.
static Peer judge_row(char *rest) {
    enum { STATE, USER = 4, INODE = 6, FIELDS };
    unsigned long fields[FIELDS];
    for (int i = 0; i < FIELDS; i++) {
        fields[i] = strtoul(rest, &rest, i == STATE ? 16 : 10);
        rest += strcspn(rest, " ");
    }
    if (fields[USER] != geteuid()) return PEER_STRANGER;
    return fields[INODE] ? PEER_SAME_USER : fields[STATE] == TCP_FIN_WAIT1 ? PEER_GONE : PEER_STRANGER;
}

// The table writes each address after `prefix`.
static Peer find_in(const char *path, const char *prefix, const struct sockaddr_in *from,
                    const struct sockaddr_in *to) {
    char ends[96], row[512], *found = NULL;
    int length = snprintf(ends, sizeof ends, " %s%08X:%04X %s%08X:%04X ", prefix, from->sin_addr.s_addr,
                          ntohs(from->sin_port), prefix, to->sin_addr.s_addr, ntohs(to->sin_port));
    FILE *table = fopen(path, "re");
    if (!table && errno == ENOMEM) out_of_memory();
    if (!table) return PEER_STRANGER;
    while (!found && fgets(row, sizeof row, table)) found = strstr(row, ends);
    fclose(table);
    return found ? judge_row(found + length) : PEER_STRANGER;
}

Peer peer_of(int socket) {
    static const char MAPPED_INTO_IPV6[] = "0000000000000000FFFF0000";
    struct sockaddr_in theirs = {0}, ours = {0};
    if (getpeername(socket, (struct sockaddr *)&theirs, &(socklen_t){sizeof theirs}) != 0 ||
        getsockname(socket, (struct sockaddr *)&ours, &(socklen_t){sizeof ours}) != 0)
        return PEER_STRANGER;
    return find_in("/proc/net/tcp", "", &theirs, &ours) ?: find_in("/proc/net/tcp6", MAPPED_INTO_IPV6, &theirs, &ours);
}
