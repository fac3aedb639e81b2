#include "sim/core/program.h"

#include "sim/core/cycle_model.h"
#include "sim/core/memory_limit.h"
#include "sim/core/monitor.h"
#include "sim/core/notices.h"
#include "sim/core/page_store.h"
#include "sim/core/vector_length.h"
#include "loader/open.h"
#include "exec/memory/budget.h"

#include <errno.h>
#include <string.h>

void machine_release_program(Machine *machine) {
    if (machine->engine) engine_destroy(machine->engine);
    if (machine->memory) memory_destroy(machine->memory);
    page_store_close(machine->page_store);
    machine->page_store = NULL;
    machine->engine = NULL;
    machine->memory = NULL;
    while (machine->image_count) image_close(machine->images[--machine->image_count]);
}

bool machine_replace_program(Machine *machine, Image *program, Failure *failure) {
    machine_release_program(machine);
    machine->state.vector_bytes = machine->options.vector_bytes;
    machine->images[machine->image_count++] = program;
    host_set_program(machine->host, program);
    CycleModel *model = machine->cycle_model;
    machine->memory = memory_create_with_annex(model ? model->annex_bytes : 0);
    if (!machine->memory)
        return fail(failure, FAILURE_SIMULATOR, "cannot reserve the guest's address space: %s", strerror(errno));
    memory_set_budget(machine->memory, machine->options.max_memory);
    if (machine->monitor && !machine->monitor->restart(machine->monitor, failure)) return false;
    if (!machine_allows_image(machine, program, failure)) return false;
    const char *error;
    machine->engine = engine_create(machine->memory, &machine->options.engine, &error);
    if (!machine->engine) return fail(failure, FAILURE_SIMULATOR, "%s", error);
    return !model || model->attach(model, machine, failure);
}

void machine_add_image(Machine *machine, Image *image) {
    vector_length_check_library(machine, image);
    // A run that goes back to a snapshot loads its libraries again.
    const Image *known = machine->page_store ? machine_image_at(machine, image->start) : NULL;
    bool repeated = known && known->start == image->start && !strcmp(known->path, image->path);
    if (!repeated && machine->image_count == MAX_IMAGES)
        machine_notice(machine,
                       "the program has reached the limit of %d files whose symbols are read; those that it loads "
                       "from now on run, but have no names in reports and no coverage",
                       MAX_IMAGES);
    if (!repeated && machine->image_count < MAX_IMAGES)
        machine->images[machine->image_count++] = image;
    else
        image_close(image);
}
