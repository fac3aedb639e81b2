// One process's share of the counting, through its forks and execs.
#pragma once

#include "sim/observers/reports.h"

// Starts as zeros but for the first four. Without counts of its own, it still adds to the run's total of packets.
typedef struct Counting {
    Machine *machine;
    bool counts, times_calls, needs_lines;
    SharedCounts *shared;    // from the first fork or exec on
    uint64_t packets_shared; // the number of the first packet that is not in its total
    uint64_t cycles_shared;  // likewise
    Counters start;          // when this process began to count this program
    uint64_t first_cycle;    // likewise
    unsigned inherited_images;
    uint32_t first_packet;
} Counting;

// Those that give false do so if the host is out of memory.

// Forgets all that has run so far.
bool counting_restart(Counting *counting);
bool counting_restart_as_child(Counting *counting);

// Must come before a fork or an exec.
bool counting_prepare_to_share(Counting *counting);

// Brings the run's totals of packets and cycles up to date.
void counting_share_packets(Counting *counting);

// Leaves the counts for the first process. To count on, it must then restart.
bool counting_hand_over(Counting *counting, const ReportStreams *wanted);

// Writes the reports of the whole run, in the first process.
bool counting_write(Counting *counting, const ReportStreams *out, RunEnd end, Filtered *filtered);

// From now on, only packets are added up.
void counting_stop(Counting *counting);
