#include "debugger/gdb/transfer.h"

#include "base/allocate.h"
#include "base/escape.h"

#include <elf.h>
#include <sys/param.h>

// The text is OFFSET,LENGTH. Bytes that would end the packet are escaped.
static bool send_part(Stub *stub, const char *text, void (*write)(Stub *stub, FILE *out)) {
    uint32_t offset, length;
    if (!take_number(&text, ',', &offset) || !take_number(&text, '\0', &length)) return false;
    Text object;
    FILE *out = text_writer(&object);
    write(stub, out);
    fclose(out);
    size_t start = MIN(offset, object.size), end = start + MIN(object.size - start, length);
    fputc(end < object.size ? 'm' : 'l', stub->reply);
    for (const char *byte = object.bytes + start; byte < object.bytes + end; byte++) {
        bool escapes = *byte && strchr("#$*}", *byte);
        if (escapes) fputc('}', stub->reply);
        fputc(escapes ? *byte ^ 0x20 : *byte, stub->reply);
    }
    free(object.bytes);
    return true;
}

static void write_description(Stub *stub, FILE *out) { target_describe(&stub->target, out); }

bool read_description(Stub *stub, const char *text) { return send_part(stub, text, write_description); }

static uint32_t take_word(const Cpu *cpu, uint32_t *address) {
    uint32_t word = 0;
    location_read(cpu, memory_location(*address, sizeof word), &word);
    *address += sizeof word;
    return word;
}

// The vector follows argc, the arguments and the environment. The program is free to overwrite it later.
void note_program(Stub *stub) {
    const Cpu *cpu = &machine_thread(stub->machine)->cpu;
    uint32_t address = cpu->reg[REG_SP] + sizeof(uint32_t);
    stub->listed_images = stub->auxiliary_count = 0;
    if (cpu->system) return;
    for (int lists = 2; lists;) lists -= !take_word(cpu, &address);
    while (stub->auxiliary_count < MAX_AUXILIARY_ENTRIES) {
        uint32_t *entry = stub->auxiliary[stub->auxiliary_count++];
        entry[0] = take_word(cpu, &address);
        entry[1] = take_word(cpu, &address);
        if (entry[0] == AT_NULL) break;
    }
}

static void write_auxiliary_vector(Stub *stub, FILE *out) {
    fwrite(stub->auxiliary, sizeof *stub->auxiliary, stub->auxiliary_count, out);
}

bool read_auxiliary_vector(Stub *stub, const char *text) {
    return stub->auxiliary_count && send_part(stub, text, write_auxiliary_vector);
}

bool has_new_libraries(const Stub *stub) {
    const Machine *machine = stub->machine;
    return machine->image_count && stub->listed_images != machine->image_count &&
           (machine->image_count > 1 || machine->images[0]->bias);
}

// The list is ours and not the dynamic loader's, so it has no link maps. lldb learns from it where a
// position-independent program is, too. One that is not would make it drop all the others.
// The paths are the host's, so the debugger needs no sysroot.
static void write_libraries(Stub *stub, FILE *out) {
    fputs("<library-list-svr4 version=\"1.0\">", out);
    for (unsigned i = 0; i < stub->machine->image_count; i++) {
        const Image *image = stub->machine->images[i];
        char path[PATH_MAX];
        if (!i && !image->bias) continue;
        fputs("<library name=\"", out);
        put_string(image_host_path(image, path) ? path : image->path, SYNTAX_XML_NAME, out);
        fprintf(out, "\" lm=\"0x0\" l_addr=\"0x%x\" l_ld=\"0x%x\"/>", image->bias,
                image->dynamic.file_size ? image->dynamic.address + image->bias : 0);
    }
    fputs("</library-list-svr4>", out);
}

bool read_libraries(Stub *stub, const char *text) {
    if (!send_part(stub, text, write_libraries)) return false;
    stub->listed_images = stub->machine->image_count;
    stub->control->stops_at_libraries = true;
    return true;
}
