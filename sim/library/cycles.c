#include "sim/library/private.h"

#include "sim/observers/statistics.h"
#include "sim/observers/timing_statistics.h"
#include "sim/timing/timing.h"
#include "sim/core/clock.h"

#include <stdlib.h>

hexsim_status hexsim_timing(hexsim_machine *machine, const char **json) {
    OR_RETURN(require(machine, BETWEEN_PACKETS));
    CycleModel *model = machine->inner->cycle_model;
    if (!model) return explain(machine, HEXSIM_ERROR_STATE, "the program was loaded without the option for timing");
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out) return explain(machine, HEXSIM_ERROR_HOST, "out of memory");
    Costs costs = sites_total(timing_sites(model));
    fprintf(out, "{\n  \"version\": %d", STATISTICS_VERSION);
    timing_write_json(clock_cycles(machine->inner), &costs, out);
    fputs("\n}", out);
    bool failed = ferror(out) | (fclose(out) != 0);
    free(machine->timing_json);
    *json = machine->timing_json = text;
    return failed || !text ? explain(machine, HEXSIM_ERROR_HOST, "out of memory") : HEXSIM_OK;
}
