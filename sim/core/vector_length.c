#include "sim/core/vector_length.h"

#include "sim/core/os_ops.h"
#include "sim/core/symbolizer.h"
#include "loader/vector_evidence.h"

// The header of a file whose vector code has not run says nothing: it may have none.
static VectorLengths lengths_claimed(Image *image) {
    VectorEvidence evidence = image_vector_evidence(image);
    return evidence.names_hvx ? shown_lengths(evidence) : sure_lengths(evidence);
}

static void stop(Machine *machine, const Image *image, const char *where, const char *why) {
    fail(
        &machine->failure, FAILURE_SIMULATOR, "%s: cannot tell the HVX vector length%s: %s. %s", image->path, where,
        why,
        machine->options.embedded
            ? "Before hexsim_load, call hexsim_set_option with HEXSIM_OPTION_HVX_LENGTH and 64 or 128, which stand for "
              "--hvx-length=64 and --hvx-length=128."
            : "Add the one that it was built for: --hvx-length=64 or --hvx-length=128.");
    machine_halt(machine, (MachineHalt){.kind = HALT_FAILED});
}

// The file that holds the code has to show the length. The others can only contradict it.
static unsigned choose(Machine *machine, Image *image, const char **why) {
    VectorEvidence evidence = image_vector_evidence(image);
    VectorLengths lengths = shown_lengths(evidence);
    *why = lengths ? "parts of the file were built for 64 bytes and others for 128" : "the file does not show it";
    if (machine->os->choose_vector_length) return machine->os->choose_vector_length(machine, evidence, why);
    for (unsigned i = 0; (lengths == 64 || lengths == 128) && i < machine->image_count; i++) {
        lengths |= lengths_claimed(machine->images[i]);
        *why = "the program and its libraries were built for different lengths";
    }
    return lengths == 64 || lengths == 128 ? lengths : machine->options.fallback_vector_bytes;
}

static void set_length(Machine *machine, unsigned bytes, bool enabled) {
    for (unsigned i = 0; i < machine->state.thread_count; i++) {
        machine->threads[i]->cpu.vector_bytes = bytes;
        machine->threads[i]->cpu.hvx_enabled = enabled;
    }
}

bool vector_length_settle(Machine *machine, Thread *thread) {
    uint32_t pc = thread->cpu.reg[REG_PC];
    Image *image = machine_image_at(machine, pc) ?: machine->images[0];
    const char *why;
    unsigned bytes = choose(machine, image, &why);
    for (unsigned i = 0; i < machine->image_count; i++) {
        if (machine->images[i]->omission != OMISSION_MEMORY) continue;
        machine_halt(machine, (MachineHalt){.kind = HALT_FAILED});
        return image_is_complete(machine->images[i], &machine->failure);
    }
    if (!bytes) {
        char where[sizeof(Place) + 32];
        snprintf(where, sizeof where, " for the packet at %s", place_code(machine, pc).text);
        stop(machine, image, where, why);
        return false;
    }
    machine->state.vector_bytes = bytes;
    if (machine->os->adopt_vector_length)
        machine->os->adopt_vector_length(machine);
    else
        set_length(machine, bytes, true);
    return true;
}

unsigned vector_length_expected(Machine *machine) {
    const char *why;
    unsigned bytes = 0;
    for (unsigned i = 0; !machine->state.vector_bytes && !bytes && i < machine->image_count; i++)
        if (machine->image_count == 1 || lengths_claimed(machine->images[i]))
            bytes = choose(machine, machine->images[i], &why);
    return bytes ?: machine_thread(machine)->cpu.vector_bytes;
}

unsigned vector_length_announced(Machine *machine) {
    const char *why;
    Image *program = machine->images[0];
    return machine->state.vector_bytes                                           ?:
           (image_names_vectors(program) ? choose(machine, program, &why) : 0) ?:
           machine->options.fallback_vector_bytes ?: core_nearest(machine_arch(machine))->default_vector_bytes;
}

void vector_length_preview(Machine *machine) {
    if (!machine->state.vector_bytes && !machine->os->adopt_vector_length)
        set_length(machine, vector_length_expected(machine), false);
}

void vector_length_check_library(Machine *machine, Image *library) {
    if (!machine->state.vector_bytes || machine->options.vector_bytes) return;
    if (lengths_claimed(library) & ~machine->state.vector_bytes)
        stop(machine, library, "", "this library was built for another length than the code that has run");
}
