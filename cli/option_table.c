#include "cli/option_table.h"

#include "cli/streams.h"
#include "sim/check/options.h"
#include "loader/source_path.h"
#include "base/allocate.h"
#include "base/array.h"
#include "base/suggest.h"

#include <assert.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OPERAND = 1, FIRST_ROW = 256 }; // what getopt_long gives, besides letters
enum { HELP_COLUMN = 24, LIST_WIDTH = 80 };

static const CommandLine *parsing; // for show_help

// Setters.

static void store_number(const Option *option, uint64_t number) {
    switch (option->field_size) {
    case sizeof(uint8_t): *(uint8_t *)option->field = number; break;
    case sizeof(uint16_t): *(uint16_t *)option->field = number; break;
    case sizeof(uint32_t): *(uint32_t *)option->field = number; break;
    default: *(uint64_t *)option->field = number;
    }
}

void set_flag(const Option *option, UNUSED const char *value) { *(bool *)option->field = true; }

void set_text(const Option *option, const char *value) { *(const char **)option->field = value; }

void set_count(const Option *option, const char *value) {
    store_number(option, parse_count_within(option->name, value, option->least, option->most));
}

void set_size(const Option *option, const char *value) {
    store_number(option, parse_size(option->name, value, option->least, option->most));
}

void set_seconds(const Option *option, const char *value) { store_number(option, parse_seconds(option->name, value)); }
void set_range(const Option *option, const char *value) { *(Range *)option->field = parse_range(option->name, value); }

void set_choice(const Option *option, const char *value) {
    store_number(option, parse_choice(option->name, value, option->choices));
}

// As the compiler's -mhvx-length has it too: "128b".
void set_vector_length(const Option *option, const char *value) {
    const char *number = !strcasecmp(value, "64b") ? "64" : !strcasecmp(value, "128b") ? "128" : value;
    store_number(option, 64u << parse_choice(option->name, number, option->choices));
}

// A pattern that starts with the folder . or .. is made whole now, since a guest may change the working directory.
static void add_rule(const Option *option, const char *pattern, bool includes) {
    if (!*pattern) usage_error("%s needs a pattern", option->name);
    size_t dots = strspn(pattern, ".");
    char *folder = dots && dots <= 2 && (!pattern[dots] || pattern[dots] == '/') ? get_current_dir_name() : NULL;
    const char *whole = source_path(&(SourcePath){0}, &(SourceLine){.file = pattern, .directory = folder});
    CoverageFilter *filter = option->field;
    if (!ARRAY_RESERVE(filter->rules, filter->count + 1, &filter->room)) out_of_memory();
    filter->rules[filter->count++] = (CoverageRule){allocated(strdup(*whole ? whole : "*")), includes};
    free(folder);
}

void set_checks(const Option *option, const char *value) {
    Failure failure;
    if (!checks_parse(value ?: "default", option->field, &failure)) usage_error("%s: %s", option->name, failure.text);
}

void add_inclusion(const Option *option, const char *value) { add_rule(option, value, true); }
void add_exclusion(const Option *option, const char *value) { add_rule(option, value, false); }

// Help.

static bool is_row(const Option *option) { return option->name || option->help; }
static bool is_optional(const Option *option) { return option->argument && *option->argument == '['; }

static void print_row(const Option *option) {
    int column = printf("  ");
    if (option->letter) column += printf("-%c, ", option->letter);
    column += printf("%s", option->name);
    char separator = parsing->single_dash ? ' ' : '=';
    if (option->choices)
        for (unsigned i = 0; option->choices(i); i++) column += printf("%c%s", i ? '|' : separator, option->choices(i));
    else if (is_optional(option))
        column += printf("[=%s", option->argument + 1);
    else if (option->argument)
        column += printf("%c%s", separator, option->argument);
    if (column + 2 > HELP_COLUMN) column = printf("\n") - 1; // help2man needs two spaces
    printf("%*s%s", HELP_COLUMN - column, "", option->help);
    if (option->variable) printf(" [%s]", option->variable);
    putchar('\n');
}

// Gives the last row that it named.
static const Option *print_names(const Option *heading) {
    const Option *option = heading;
    for (int column = 0; option[1].name; option++) {
        if (column > LIST_WIDTH) column = printf("\n") - 1;
        column += printf("%s %s", column ? "" : " ", option[1].name);
    }
    putchar('\n');
    return option;
}

void show_help(const Option *option, UNUSED const char *value) {
    survive_failed_writes(); // the text may be longer than the stream's buffer
    fputs(parsing->usage, stdout);
    for (option = parsing->options; is_row(option); option++) {
        if (!option->name) printf("\n%s\n", option->help);
        if (option->name && option->help) print_row(option);
        if (option->names_only) option = print_names(option);
    }
    print_and_exit("%s%s", parsing->epilogue ? "\n" : "", parsing->epilogue ?: "");
}

// Parsing.

static void describe_to_getopt(const CommandLine *line, struct option *names, char *letters) {
    letters = stpcpy(letters, line->options_anywhere ? "-:" : "+:");
    for (const Option *option = line->options; is_row(option); option++) {
        if (!option->name) continue;
        int argument = is_optional(option) ? optional_argument : option->argument ? required_argument : no_argument;
        *names++ = (struct option){option->name + strspn(option->name, "-"), argument, NULL,
                                   FIRST_ROW + (int)(option - line->options)};
        if (option->letter) *letters++ = option->letter;
        if (option->letter && option->argument) *letters++ = ':';
    }
    *names = (struct option){0};
    *letters = '\0';
}

static _Noreturn void refuse_option(const CommandLine *line, const char *word) {
    char typed[64];
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(word, "="), word);
    Suggestion suggestion = suggestion_for(typed);
    Text starting; // getopt takes the start of a name, unless it fits several
    FILE *list = text_writer(&starting);
    for (const Option *option = line->options; is_row(option); option++) {
        if (!option->name || !option->help || strlen(typed) <= 2) continue;
        suggestion_consider(&suggestion, option->name);
        if (!strncmp(option->name, typed, strlen(typed))) fprintf(list, " %s", option->name);
    }
    fclose(list);
    if (starting.size) usage_error("%s could be any of:%s", typed, starting.bytes);
    free(starting.bytes);
    if (*suggestion.text) usage_error("unknown option %s.%s", word, suggestion.text);
    usage_error("unknown option %s%s%s", word, line->unknown_hint ? "; " : "", line->unknown_hint ?: "");
}

static const Option *row_found(const CommandLine *line, int found, const char *word) {
    if (found >= FIRST_ROW) return &line->options[found - FIRST_ROW];
    // To take -hvx-length for -h would end with status 0 and no run.
    if (found == 'h' && strcmp(word, "-h") != 0 && strcmp(word, "-help") != 0) refuse_option(line, word);
    for (const Option *option = line->options; is_row(option); option++)
        if (option->letter == found) return option;
    if (found == ':') usage_error("%s needs a value", word);
    if (optopt >= FIRST_ROW) usage_error("%s: this option takes no value", word);
    refuse_option(line, word);
}

// Taking --sandbox=DIR for the name of a trace would drop it without a word.
static void check_path(const Option *option, const char *next_word) {
    bool takes_path = !strcmp(option->argument, "FILE") || !strcmp(option->argument, "DIR");
    if (takes_path && next_word[0] == '-' && next_word[1])
        usage_error("%s needs a value before %s; if that is its %s, write ./%s", option->name, next_word,
                    option->argument, next_word);
}

static void apply(const Option *option, const char *value) {
    if (option->set) option->set(option, value);
}

char **options_parse(const CommandLine *line, int argc, char **argv) {
    parsing = line;
    for (const Option *option = line->options; is_row(option); option++) {
        assert(option - line->options < MAX_ROWS);
        const char *value = option->variable ? getenv(option->variable) : NULL;
        if (value) apply(option, value);
    }
    struct option names[MAX_ROWS + 1];
    char letters[2 * MAX_ROWS + sizeof "+:"], **operands = argv + 1;
    describe_to_getopt(line, names, letters);
    optind = 0; // starts afresh, as a forked test must
    for (int word = 1; word < argc; word = optind) {
        if (line->respell) argv[word] = line->respell(argv[word]);
        int found = (line->single_dash ? getopt_long_only : getopt_long)(argc, argv, letters, names, NULL);
        if (found == -1) break;
        if (found == OPERAND) {
            *operands++ = optarg;
            continue;
        }
        const Option *option = row_found(line, found, argv[word]);
        if (optarg && optarg == argv[word + 1]) check_path(option, optarg);
        apply(option, optarg);
    }
    char **rest = argv + (optind ?: argc);
    if (!line->options_anywhere) return rest;
    while ((*operands++ = *rest++)) continue;
    return argv + 1;
}
