// The one parser of command lines. A program describes each option in one row, from which its help is made too.
#pragma once

#include "cli/values.h"

typedef struct Option Option;
typedef void Setter(const Option *option, const char *value); // the value is NULL if none was given
#define UNUSED __attribute__((unused))                        // for a setter's parameters

struct Option {
    const char *name;     // with its dashes; NULL in a heading
    const char *argument; // as the help shows it: "FILE", "[FILE]" if it may be left out, or NULL if there is none
    const char *help;     // or NULL to leave the option out of the help
    Setter *set;          // or NULL if it has no effect

    char letter;          // its short form, or 0
    const char *variable; // of the environment, which sets it before the command line does; or NULL
    Choices *choices;     // its values, which the help shows in place of `argument`
    bool names_only;      // in a heading: the help only names the options under it

    // For the setters below.
    void *field;
    size_t field_size;
    uint64_t least, most;
};

#define HEADING(text) .help = text

// What a row does: one of these follows its help. A field is a variable with static storage, or a part of one.
#define SETTER(setter) .set = setter
#define FLAG(field) STORE(set_flag, field)
#define TEXT(field) STORE(set_text, field)
#define COUNT(field, from, to) STORE(set_count, field), .least = from, .most = to
#define SIZE(field, from, to) STORE(set_size, field), .least = from, .most = to
#define SECONDS(field) STORE(set_seconds, field) // in nanoseconds
#define RANGE(field) STORE(set_range, field)
#define CHOICE(field, names) STORE(set_choice, field), .choices = names // the index of the name
#define VECTOR_LENGTH(field) STORE(set_vector_length, field), .choices = vector_lengths
#define CHECKS(field) STORE(set_checks, field)
#define INCLUSION(filter) STORE(add_inclusion, filter) // to a CoverageFilter
#define EXCLUSION(filter) STORE(add_exclusion, filter)

#define STORE(setter, target) .set = setter, .field = (void *)&(target), .field_size = sizeof(__typeof__(target))
Setter set_flag, set_text, set_count, set_size, set_seconds, set_range, set_choice, set_vector_length;
Setter set_checks, add_inclusion, add_exclusion, show_help;

enum { MAX_ROWS = 128 };

typedef struct CommandLine {
    const char *usage, *epilogue; // the help before and after the options; the latter may be NULL
    const Option *options;        // ends with a row of zeros
    bool options_anywhere;        // or else the first operand ends them
    bool single_dash;             // long options need only one
    const char *unknown_hint;     // follows the complaint about an unknown option, or NULL
    char *(*respell)(char *word); // turns an option that no row can describe into one that a row does, or NULL
} CommandLine;

// Applies the options, and gives the operands: a part of argv that ends with NULL. Exits on bad usage.
char **options_parse(const CommandLine *line, int argc, char **argv);
