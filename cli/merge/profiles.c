#include "cli/merge/profiles.h"

#include "cli/values.h"
#include "sim/observers/callgrind.h"

#include <ctype.h>
#include <string.h>

// Adds the numbers on the line that starts with the key. Gives that line's end, or NULL.
static const char *add_field(const char *text, const char *key, uint64_t *sum, uint64_t *costs) {
    const char *line = strstr(text, key);
    if (!line || !isdigit((unsigned char)line[strlen(key)])) return NULL;
    char *end;
    *sum += strtoull(line + strlen(key), &end, 10);
    for (Cost cost = 0; costs && cost < PROFILED_COSTS && *end == ' '; cost++) costs[cost] += strtoull(end, &end, 10);
    return *end == '\n' ? end : NULL;
}

void profiles_add(ProfileSum *sum, Text text, const char *path) {
    static const char footer[] = "\ntotals: ";
    if (!strstr(text.bytes, "\nversion: 1\ncreator: hexsim\n")) usage_error("%s is not a profile of hexsim's", path);
    bool is_timed = strstr(text.bytes, "\nevents: Packets Cycles");
    if (sum->runs && is_timed != sum->is_timed)
        usage_error("%s was made %s --timing, unlike the profiles before it", path, is_timed ? "with" : "without");
    sum->is_timed = is_timed;
    const char *body = add_field(text.bytes, "\nsummary: ", &sum->packets, sum->costs.of);
    if (!body || !add_field(body, footer, &sum->listed, (Costs){0}.of))
        usage_error("%s: the profile is incomplete", path);
    sum->cut_short |= strstr(text.bytes, "\ndesc: Trigger: cut short") != NULL;
    sum->runs++;
    if (!sum->bodies) sum->bodies = tmpfile();
    size_t size = strstr(body, footer) - body;
    if (!sum->bodies || fwrite(body, 1, size, sum->bodies) != size || fflush(sum->bodies) != 0)
        usage_error("cannot write a scratch file: %m");
}

void profiles_write(ProfileSum *sum, FILE *out) {
    char *runs = formatted("(%zu merged)", sum->runs), block[BUFSIZ];
    const uint64_t *costs = sum->is_timed ? sum->costs.of : NULL;
    callgrind_write_header((char *[]){runs, NULL}, sum->cut_short ? "the end of one of its runs" : NULL, sum->packets,
                           costs, out);
    free(runs);
    bool readable = fseek(sum->bodies, 0, SEEK_SET) == 0;
    while (readable && !feof(sum->bodies)) {
        fwrite(block, 1, fread(block, 1, sizeof block, sum->bodies), out);
        readable = !ferror(sum->bodies);
    }
    if (!readable) usage_error("cannot read a scratch file: %m");
    callgrind_write_footer(sum->listed, costs, out);
    fclose(sum->bodies);
}
