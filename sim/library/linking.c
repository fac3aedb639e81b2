// Making a shared object ready for calls, as dlopen would.
#include "sim/library/private.h"

#include "loader/dynamic.h"

enum { CONSTRUCTOR_PACKETS = 1000000000 }; // nobody can interrupt a load, so one that hangs must end by itself

static hexsim_status construct(hexsim_machine *machine, uint32_t function) {
    if (hexsim_call_address(machine, function, NULL, 0, CONSTRUCTOR_PACKETS, NULL) == HEXSIM_OK) return HEXSIM_OK;
    return explain(machine, HEXSIM_ERROR_PROGRAM, "%s: a constructor did not return:\n%s",
                   machine->options.core.program, hexsim_message(machine));
}

hexsim_status link_image(hexsim_machine *machine) {
    Image *image = machine->inner->images[0];
    machine->is_shared_object = image_is_shared_object(image);
    if (!image->relocatable || image->interpreter || is_standalone(machine)) return HEXSIM_OK;
    Failure failure;
    if (!image_relocate(image, machine->inner->memory, &failure))
        return explain(machine, HEXSIM_ERROR_PROGRAM, "%s", failure.text);
    if (!machine->is_shared_object) return HEXSIM_OK; // a program's start-up code runs its own constructors
    Initializers initializers = image_initializers(image);
    if (initializers.first) OR_RETURN(construct(machine, initializers.first));
    for (uint32_t i = 0, function; i < initializers.count; i++) {
        if (hexsim_read_memory(machine, initializers.array + 4 * i, &function, sizeof function) != HEXSIM_OK)
            return explain(machine, HEXSIM_ERROR_PROGRAM, "%s: damaged: its list of constructors is not in memory",
                           machine->options.core.program);
        OR_RETURN(construct(machine, function));
    }
    return HEXSIM_OK;
}
