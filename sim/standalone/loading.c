#include "sim/standalone/loading.h"

#include "sim/standalone/options.h"
#include "exec/memory/bus.h"

#define FOR_EACH_SEGMENT(segment, image) \
    for (const Segment *segment = (image)->segments; segment < (image)->segments + (image)->segment_count; segment++)

uint32_t physical_entry(const Image *program) {
    FOR_EACH_SEGMENT(segment, program)
    if (program->entry - segment->address < segment->size)
        return segment->physical_address + (program->entry - segment->address);
    return program->entry;
}

static bool avoids_devices(const Machine *machine, const Image *image, uint32_t address, uint32_t size,
                           Failure *failure) {
    for (const Device *device = bus_devices(machine->memory); device; device = device->next)
        if (!device->is_vacant && device_overlaps(device, address, size))
            return fail(failure, FAILURE_NOT_LOADABLE, "%s: it would be loaded over the %s, at 0x%08x", image->path,
                        device->name, device->address);
    return true;
}

static bool load_segments(Machine *machine, const Image *image, int64_t shift, Failure *failure) {
    FOR_EACH_SEGMENT(segment, image) {
        uint64_t address = segment->physical_address + shift;
        if (!segment->file_size) continue;
        if (address + segment->file_size > ADDRESS_SPACE)
            return fail(failure, FAILURE_NOT_LOADABLE, "%s: %s past the end of memory", image->path,
                        shift ? "at that address it would run" : "damaged: a segment runs");
        if (!avoids_devices(machine, image, address, segment->file_size, failure)) return false;
        void *span = memory_span_mapped(machine->memory, address, segment->file_size, true);
        if (!span) return machine_refuse_segments(machine, image, failure);
        if (!image_read_segment(image, segment, span, failure)) return false;
    }
    return true;
}

static uint32_t lowest_address(const Image *image) {
    uint32_t lowest = UINT32_MAX;
    FOR_EACH_SEGMENT(segment, image)
    if (segment->physical_address < lowest) lowest = segment->physical_address;
    return lowest;
}

static bool load_file(Machine *machine, const LoadedFile *file, Failure *failure) {
    bool is_raw = file->kind == LOAD_BYTES;
    Image *image = host_open_program(machine->host, file->path, is_raw ? IMAGE_AS_BYTES : IMAGE_TO_RUN, failure);
    if (!image) return false;
    int64_t shift = file->kind == LOAD_ELF ? 0 : (int64_t)file->address - lowest_address(image);
    bool loaded = machine_allows_image(machine, image, failure) && load_segments(machine, image, shift, failure);
    if (loaded && !is_raw)
        machine_add_image(machine, image);
    else
        image_close(image);
    return loaded;
}

bool load_files(Machine *machine, Failure *failure) {
    const LoadedFile *files = standalone_options(machine)->files;
    bool loaded = load_segments(machine, machine->images[0], 0, failure);
    for (unsigned i = 0; loaded && i < MAX_LOADED_FILES && files[i].path; i++)
        loaded = load_file(machine, &files[i], failure);
    return loaded;
}
