#include "sim/timing/reasons.h"

#include <ctype.h>
#include <string.h>

typedef struct Mnemonic {
    const char *start;
    int length;
} Mnemonic;

// The first word before a bracket, after any guard.
static Mnemonic mnemonic_of(Opcode opcode) {
    const char *syntax = isa_syntax(opcode);
    const char *end = strchr(strncmp(syntax, "if (", strlen("if (")) ? syntax : strchr(syntax, ')'), '('), *start = end;
    while (end && start > syntax && (isalnum((unsigned char)start[-1]) || start[-1] == '_')) start--;
    return start == end ? (Mnemonic){"transfer", strlen("transfer")} : (Mnemonic){start, (int)(end - start)};
}

Place describe_wait(const Machine *machine, Wait wait) {
    Place place;
    Mnemonic mnemonic = mnemonic_of(wait.opcode);
    snprintf(place.text, sizeof place.text, "%s, from the %.*s at %.400s", register_name(wait.reg).text,
             mnemonic.length, mnemonic.start, place_line(machine, wait.producer).text);
    return place;
}

Place describe_stall(const Machine *machine, Cost stall, double cycles, Wait wait) {
    Place place;
    cycles = (double)(uint64_t)(cycles * 100 + 0.5) / 100;
    bool waits = is_wait_for_result(stall);
    snprintf(place.text, sizeof place.text, "%s %.*f cycle%s %s %.440s", waits ? "waits" : "loses",
             cycles == (double)(uint64_t)cycles ? 0 : 2, cycles, cycles == 1 ? "" : "s", waits ? "for" : "to",
             waits ? describe_wait(machine, wait).text : cost_names[stall].words);
    return place;
}
