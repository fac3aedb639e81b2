#include "cli/merge/stats.h"

#include "cli/values.h"

#include <jansson.h>

static const char *keep(StatsSum *sum, const char *string) {
    if (!sum->strings) sum->strings = allocated(json_object());
    if (!json_object_get(sum->strings, string) && json_object_set_new(sum->strings, string, json_string(string)) != 0)
        out_of_memory();
    return json_string_value(json_object_get(sum->strings, string));
}

static uint64_t count_at(const json_t *object, const char *key, const char *path) {
    const json_t *value = json_object_get(object, key);
    if (!json_is_integer(value) || json_integer_value(value) < 0) usage_error("%s has no count \"%s\"", path, key);
    return json_integer_value(value);
}

static void add_shares(StatsSum *sum, Shares *shares, const json_t *list, const char *unit, const char *path) {
    if (!json_is_array(list)) usage_error("%s lacks its functions or its histogram", path);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        const char *name = json_string_value(json_object_get(entry, "symbol") ?: json_object_get(entry, "name"));
        if (!name) usage_error("%s has a count without a name", path);
        uint64_t cycles = json_object_get(entry, "cycles") ? count_at(entry, "cycles", path) : 0;
        if (!statistics_add_share(shares, (Share){keep(sum, name), count_at(entry, unit, path), 0, cycles}))
            out_of_memory();
    }
}

static void add_mix(Mix *mix, const json_t *root, const char *path) {
    mix->total.packets += count_at(root, "packets", path);
    mix->total.instructions += count_at(root, "instructions", path);
    mix->total.hvx_instructions += count_at(root, "hvx_instructions", path);
    mix->hvx_packets += count_at(root, "hvx_packets", path);
    for (int fill = 1; fill <= PROFILE_MAX_INSTRUCTIONS; fill++)
        mix->fill[fill] += count_at(json_object_get(root, "packet_fill"), (char[]){(char)('0' + fill), '\0'}, path);
}

static void add_timing(Mix *mix, const json_t *root, const char *path) {
    mix->cycles += count_at(root, "cycles", path);
    for (Cost cost = FIRST_STALL; cost < COST_COUNT; cost++) {
        const char *name = cost_names[cost].group;
        const json_t *group = json_object_get(root, name) ?: json_object_get(json_object_get(root, "caches"), name);
        mix->costs.of[cost] += count_at(group, cost_names[cost].key, path);
    }
}

void stats_add(StatsSum *sum, Text text, const char *path) {
    json_error_t error;
    json_t *root = json_loadb(text.bytes, text.size, 0, &error);
    if (!root) usage_error("%s:%d: %s", path, error.line, error.text);
    if (count_at(root, "version", path) != STATISTICS_VERSION)
        usage_error("%s: this hexsim-merge reads only statistics of version %d", path, STATISTICS_VERSION);
    Statistics *statistics = &sum->statistics;
    add_mix(&statistics->mix, root, path);
    bool is_timed = json_object_get(root, "cycles");
    if (sum->program && is_timed != statistics->mix.is_timed)
        usage_error("%s was made %s --timing, unlike the statistics before it", path, is_timed ? "with" : "without");
    if ((statistics->mix.is_timed = is_timed)) add_timing(&statistics->mix, root, path);
    add_shares(sum, &statistics->functions, json_object_get(root, "functions"), "packets", path);
    add_shares(sum, &statistics->instructions, json_object_get(root, "histogram"), "count", path);
    statistics_rank(statistics);
    const char *cut_short = json_string_value(json_object_get(root, "cut_short"));
    if (cut_short) statistics->cut_short = keep(sum, cut_short);
    const char *program = keep(sum, json_string_value(json_object_get(root, "program")) ?: "");
    sum->program = !sum->program || sum->program == program ? program : "";
    json_decref(root);
}

void stats_write(StatsSum *sum, FILE *out) {
    statistics_write_json(&sum->statistics, sum->program, out);
    statistics_release(&sum->statistics);
    json_decref(sum->strings);
}
