#include "cli/runner/selection.h"

#include "cli/test_table.h"
#include "cli/text.h"
#include "cli/values.h"

#include <errno.h>
#include <locale.h>
#include <regex.h>
#include <string.h>
#include <sys/param.h>

typedef struct Choice {
    Entry *entries;
    size_t count;
    bool *dropped; // for each entry
    Entry *ordered;
    size_t ordered_count;
} Choice;

static size_t count_left(const Choice *choice) {
    size_t left = 0;
    for (size_t i = 0; i < choice->count; i++) left += !choice->dropped[i];
    return left;
}

static void apply_pattern(Choice *choice, const char *option, const char *text, bool keeps) {
    if (!setlocale(LC_CTYPE, "C.UTF-8") && errno == ENOMEM) out_of_memory(); // so that [äö] is two letters
    regex_t pattern;
    int error = regcomp(&pattern, text, REG_EXTENDED | REG_NOSUB);
    if (error) {
        char cause[128];
        regerror(error, &pattern, cause, sizeof cause);
        usage_error("%s needs a regular expression, not '%s': %s", option, text, cause);
    }
    errno = 0;
    for (size_t i = 0; i < choice->count; i++)
        choice->dropped[i] |= (regexec(&pattern, choice->entries[i].name, 0, NULL, 0) == 0) != keeps;
    if (errno == ENOMEM) out_of_memory(); // which regexec reports as a mismatch
    regfree(&pattern);
    setlocale(LC_CTYPE, "C");
    if (!count_left(choice)) usage_error(keeps ? "no test's name matches '%s'" : "--exclude='%s' leaves no test", text);
}

static void keep_failures(Choice *choice, const char *path) {
    TestTable results = {TABLE_RESULTS, NULL};
    table_read(&results, path, false);
    bool knows_any = false;
    for (size_t i = 0; i < choice->count; i++) {
        const TestRow *row = table_find(&results, choice->entries[i].name);
        knows_any |= row != NULL;
        choice->dropped[i] |= !row || row->outcome == OUTCOME_PASS || row->outcome == OUTCOME_SKIP;
    }
    table_release(&results);
    if (!knows_any) usage_error("%s has no result for any test here; run from the folder in which it was saved", path);
}

static void shard_in_turn(Choice *choice, const Settings *settings) {
    for (size_t i = 0, place = 0; i < choice->count; i++)
        if (!choice->dropped[i]) choice->dropped[i] = place++ % settings->shard_count != settings->shard;
}

typedef struct Load {
    size_t index;
    uint64_t time;
} Load;

static int compare_loads(const void *left, const void *right) {
    const Load *a = left, *b = right;
    return a->time != b->time ? (a->time > b->time ? -1 : 1) : a->index < b->index ? -1 : 1;
}

// The longest first. A test without an earlier time counts as an average one.
static Load *weigh(const Choice *choice, const char *path, size_t count) {
    TestTable results = {TABLE_RESULTS, NULL};
    table_read(&results, path, false);
    Load *loads = allocated(calloc(count + 1, sizeof *loads)), *load = loads;
    uint64_t sum = 0, known = 0;
    for (size_t i = 0; i < choice->count; i++) {
        if (choice->dropped[i]) continue;
        const TestRow *row = table_find(&results, choice->entries[i].name);
        *load = (Load){i, row ? row->number : 0};
        sum += load->time;
        known += load++->time != 0;
    }
    table_release(&results);
    for (size_t i = 0; i < count; i++) loads[i].time = loads[i].time ?: known ? sum / known : 1;
    qsort(loads, count, sizeof *loads, compare_loads);
    return loads;
}

static void shard_by_time(Choice *choice, const Settings *settings) {
    size_t count = count_left(choice), shards = MIN(count, settings->shard_count);
    Load *loads = weigh(choice, settings->balance, count);
    uint64_t *totals = allocated(calloc(shards + 1, sizeof *totals));
    for (size_t i = 0; i < count; i++) {
        size_t lightest = 0;
        for (size_t shard = 1; shard < shards; shard++)
            if (totals[shard] < totals[lightest]) lightest = shard;
        totals[lightest] += loads[i].time;
        choice->dropped[loads[i].index] = lightest != settings->shard;
    }
    free(totals);
    free(loads);
}

static void add_fixtures(Choice *choice, const Listing *user) {
    for (size_t i = 0; user && user->needs.count && i < choice->count; i++) {
        const Listing *other = choice->entries[i].listing;
        if (!choice->dropped[i]) continue;
        if (!words_shared(&user->needs, &other->sets_up) && !words_shared(&user->needs, &other->cleans_up)) continue;
        choice->dropped[i] = false;
        add_fixtures(choice, other);
    }
}

// Moves the entry out of the suite.
static void place(Choice *choice, size_t index) {
    Entry *entries = choice->entries, entry = entries[index];
    if (choice->dropped[index]) return;
    choice->dropped[index] = true;
    entries[index] = (Entry){0};
    for (size_t i = 0; entry.listing && entry.listing->depends.count && i < choice->count; i++)
        if (!choice->dropped[i] && words_contain(&entry.listing->depends, entries[i].name)) place(choice, i);
    choice->ordered[choice->ordered_count++] = entry;
}

void suite_select(Suite *suite, const Settings *settings) {
    Choice choice = {suite->entries, suite->count, .dropped = allocated(calloc(suite->count, sizeof(bool)))};
    choice.ordered = allocated(calloc(suite->count, sizeof(Entry)));
    if (settings->filter) apply_pattern(&choice, "--filter", settings->filter, true);
    for (size_t i = 0; i < settings->exclusions.count; i++)
        apply_pattern(&choice, "--exclude", settings->exclusions.items[i], false);
    if (settings->rerun_failed) keep_failures(&choice, settings->rerun_failed);
    (settings->balance ? shard_by_time : shard_in_turn)(&choice, settings);
    for (size_t i = 0; i < choice.count; i++)
        if (!choice.dropped[i]) add_fixtures(&choice, suite->entries[i].listing);
    for (size_t i = 0; i < choice.count; i++) place(&choice, i);
    free(choice.dropped);
    suite_release(suite);
    *suite = (Suite){choice.ordered, choice.ordered_count};
}
