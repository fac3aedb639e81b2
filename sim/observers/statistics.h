// What a run spent its packets on, for people and as JSON.
#pragma once

#include "sim/observers/counts.h"

enum { STATISTICS_VERSION = 1 }; // of the JSON

// A function's packets, or the times that an instruction was issued.
typedef struct Share {
    const char *name;
    uint64_t count;
    uint32_t address; // tells apart functions of one name
    uint64_t cycles;  // of a function, in a timed run
} Share;

typedef struct Shares {
    Share *list;
    size_t count, room;
} Shares;

typedef struct Mix {
    Counters total;
    uint64_t fill[PROFILE_MAX_INSTRUCTIONS + 1]; // packets, by their number of instructions
    uint64_t hvx_packets;
    bool is_timed;
    uint64_t cycles; // of the core, on which threads run side by side
    Costs costs;     // of all threads
} Mix;

// Starts as zeros.
typedef struct Statistics {
    Mix mix;
    Shares functions, instructions;
    const char *cut_short; // by what, or NULL
} Statistics;

// These give false if the host is out of memory. The names stay in the images, or in the saved bytes.
bool statistics_add(Statistics *statistics, const Counts *counts);
bool statistics_add_share(Shares *shares, Share share);
bool statistics_merge(Statistics *statistics, const char *saved);

void statistics_save(const Statistics *statistics, FILE *out); // for another process of this run

// Joins equal shares and puts the largest first, as the writers need.
void statistics_rank(Statistics *statistics);

void statistics_write_summary(const Statistics *statistics, double seconds, FILE *out);
void statistics_write_json(const Statistics *statistics, const char *program, FILE *out);
void statistics_write_histogram(const Statistics *statistics, FILE *out);

void statistics_release(Statistics *statistics);
