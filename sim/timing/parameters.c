#include "sim/timing/parameters.h"

#include "base/escape.h"
#include "base/suggest.h"

#include <ctype.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 64 };

typedef struct Parameter {
    const char *name;
    size_t offset;
    uint32_t least, most;
    const char *source, *meaning;
} Parameter;

static const Parameter table[] = {
#define PARAMETER(name, least, most, value, source, meaning) \
    {#name, offsetof(Parameters, name), least, most, source, meaning},
#include "sim/timing/parameters.def"
#undef PARAMETER
};
static const Parameter *const table_end = table + sizeof table / sizeof *table;

static Parameters parameters_of(const Core *core) {
    return (Parameters){
#define PARAMETER(name, least, most, value, ...) value,
#include "sim/timing/parameters.def"
#undef PARAMETER
    };
}

static uint32_t *value_in(Parameters *parameters, const Parameter *parameter) {
    return (uint32_t *)((char *)parameters + parameter->offset);
}

static bool change(Parameters *parameters, const char *text, size_t length, Failure *failure) {
    char raw[LONGEST_NAME], name[LONGEST_NAME], *end;
    size_t name_length = strcspn(text, "=,");
    snprintf(raw, sizeof raw, "%.*s", (int)name_length, text);
    copy_escaped(name, sizeof name, raw, SYNTAX_LINE);
    Suggestion suggestion = suggestion_for(name);
    const Parameter *parameter = table;
    for (; parameter < table_end && strcmp(parameter->name, name) != 0; parameter++)
        suggestion_consider(&suggestion, parameter->name);
    if (parameter == table_end)
        return fail(failure, FAILURE_SIMULATOR, "the timing model has no parameter '%s'; --timing=help lists them.%s",
                    name, suggestion.text);
    const char *digits = text + name_length + (name_length < length);
    unsigned long long value = strtoull(digits, &end, 10);
    if (!isdigit((unsigned char)*digits) || end != text + length || value < parameter->least || value > parameter->most)
        return fail(failure, FAILURE_SIMULATOR, "the timing model needs %s=N, with a whole number from %u to %u", name,
                    parameter->least, parameter->most);
    *value_in(parameters, parameter) = (uint32_t)value;
    return true;
}

// With two sets or more, the two lines of one packet or vector do not push each other out.
static bool check_cache(const char *name, uint32_t kilobytes, uint32_t ways, uint32_t line, Failure *failure) {
    if (line & (line - 1))
        return fail(failure, FAILURE_SIMULATOR, "the timing model needs %.2s_line to be a power of 2", name);
    return (kilobytes * 1024 % (ways * line) == 0 && kilobytes * 1024 / (ways * line) >= 2) ||
           fail(failure, FAILURE_SIMULATOR,
                "the timing model cannot make %s_kb=%u from two or more sets of %u ways of %u bytes", name, kilobytes,
                ways, line);
}

bool parameters_read(Parameters *parameters, const Core *core, const char *changes, Failure *failure) {
    *parameters = parameters_of(core);
    for (size_t length; *(changes += strspn(changes, ", ")); changes += length)
        if (!change(parameters, changes, length = strcspn(changes, ", "), failure)) return false;
    const Parameters *p = parameters;
    if (p->l1_line > p->l2_line)
        return fail(failure, FAILURE_SIMULATOR, "the timing model needs l1_line to be no more than l2_line");
    return check_cache("l1i", p->l1i_kb, p->l1i_ways, p->l1_line, failure) &&
           check_cache("l1d", p->l1d_kb, p->l1d_ways, p->l1_line, failure) &&
           check_cache("l2", p->l2_kb, p->l2_ways, p->l2_line, failure);
}

void parameters_describe(FILE *out) {
    Parameters v60 = parameters_of(core_nearest(ARCH_V60)), v66 = parameters_of(core_nearest(ARCH_V66)),
               v68 = parameters_of(core_nearest(ARCH_V68));
    fprintf(out, "%-18s %5s %5s %5s  %-9s %s\n", "NAME", "V60", "V66", "V68+", "SOURCE",
            "(times are processor cycles)");
    for (const Parameter *parameter = table; parameter < table_end; parameter++)
        fprintf(out, "%-18s %5u %5u %5u  %-9s %s\n", parameter->name, *value_in(&v60, parameter),
                *value_in(&v66, parameter), *value_in(&v68, parameter), parameter->source, parameter->meaning);
}
