#include "cli/disassemble.h"

#include "loader/open.h"
#include "loader/sections.h"
#include "loader/symbols.h"
#include "decode/disassemble.h"
#include "base/escape.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Listing {
    Image *image;
    Arch arch;
    const Symbol **next, **end; // the symbols that are still to come, by section
} Listing;

static void print_name(const char *before, const char *name) {
    fputs(before, stdout);
    put_string(name, SYNTAX_LINE, stdout);
}

static void print_target_symbol(const Listing *listing, const Insn *insn) {
    for (unsigned i = 0; i < insn->row->operand_count; i++) {
        const Operand *operand = &insn->row->operands[i];
        if (operand->kind != OPERAND_RELATIVE) continue;
        uint32_t target = insn->imm[operand->index];
        const Symbol *symbol = symbol_at(listing->image, target);
        if (!symbol) continue;
        print_name(" <", symbol_readable_name(symbol));
        printf(symbol->address == target ? ">" : "+%#x>", target - symbol->address);
    }
}

static void print_word_text(const Listing *listing, const Packet *packet, unsigned index) {
    unsigned printed = 0;
    for (const Insn *insn = packet->insns; insn < packet->insns + packet->insn_count; insn++) {
        if (insn->word != index || insn->hidden) continue;
        InsnText other = disassemble_unknown_half(packet, insn);
        if (*other.text && !insn->slot) printf("%s; ", other.text);
        printf("%s%s", printed++ ? "; " : "", disassemble_insn_for_listing(insn).text);
        print_target_symbol(listing, insn);
        if (*other.text && insn->slot) printf("; %s", other.text);
    }
    uint32_t word = packet->words[index];
    if (printed) return;
    if (word_is_extender(word))
        printf("immext(#0x%x)", extender_bits(word));
    else
        fputs("<unknown>", stdout);
}

static void print_packet(const Listing *listing, const Packet *packet) {
    for (unsigned i = 0; i < packet->word_count; i++) {
        printf("%s%8x:  %08x  %c ", i ? "\n" : "", packet->address + 4 * i, packet->words[i], i ? ' ' : '{');
        print_word_text(listing, packet, i);
    }
    printf(" }%s", disassemble_suffix(packet));
    if (packet->error == PACKET_NOT_SIMULATED)
        fputs("  // not simulated", stdout);
    else if (packet->error)
        printf("  // invalid: %s", packet_error_text(packet->error));
    fputc('\n', stdout);
}

// Linkers fill the gaps between functions with zeros. Within a function, a zero word is a mistake.
static bool is_padding(const Listing *listing, const Section *section, uint32_t at, uint32_t end) {
    enum { FUNCTION_ALIGNMENT = 16 };
    do {
        if (section->bytes[at++]) return false;
    } while (at < end && at % FUNCTION_ALIGNMENT);
    const Symbol *owner = symbol_at(listing->image, section->address + at - 1);
    return !owner || !owner->size || owner->section != section->index;
}

// Lists the section from offset `at` up to `end`.
static void print_code(const Listing *listing, const Section *section, uint32_t at, uint32_t end) {
    while (end - at >= 4) {
        if (is_padding(listing, section, at, end)) {
            printf("%8x:  00000000    // padding\n", section->address + at);
            at += 4;
            continue;
        }
        uint32_t words[PACKET_MAX_WORDS];
        size_t size = end - at < sizeof words ? end - at : sizeof words;
        memcpy(words, section->bytes + at, size);
        Packet packet;
        packet_decode(&packet, words, (unsigned)size / 4, section->address + at, listing->arch);
        if (packet.error == PACKET_UNKNOWN_OPCODE && packet.insn_count == 0) { // data, and code may follow at once
            packet.word_count = 1;
            packet.ends_loop[0] = packet.ends_loop[1] = false;
        }
        print_packet(listing, &packet);
        at += 4 * packet.word_count;
    }
    for (; at < end; at++) printf("%8x:  %02x\n", section->address + at, section->bytes[at]);
}

// Decoding starts afresh at each symbol, so that data among the code cannot swallow the start of a function.
static void print_section(Listing *listing, const Section *section) {
    print_name("\nDisassembly of section ", section->name);
    puts(":");
    uint32_t at = 0;
    while (listing->next < listing->end && (*listing->next)->section <= section->index) {
        const Symbol *symbol = *listing->next++;
        uint32_t offset = symbol->address - section->address;
        if (symbol->section != section->index || offset >= section->size || offset < at) continue;
        print_code(listing, section, at, offset);
        printf("%s%08x", offset > at || !at ? "\n" : "", symbol->address);
        print_name(" <", symbol_readable_name(symbol));
        puts(">:");
        at = offset;
    }
    print_code(listing, section, at, section->size);
}

static int compare_sections(const void *left, const void *right) {
    const Symbol *a = *(const Symbol *const *)left, *b = *(const Symbol *const *)right;
    return (int)a->section - (int)b->section ?: (a > b) - (a < b);
}

static bool print_image(Image *image, Arch arch, Failure *failure) {
    size_t count;
    const Symbol *symbols = symbols_all(image, &count), **sorted = calloc(count + 1, sizeof(Symbol *));
    if (!sorted) return fail(failure, FAILURE_SIMULATOR, "out of memory");
    for (size_t i = 0; i < count; i++) sorted[i] = &symbols[i];
    qsort(sorted, count, sizeof(Symbol *), compare_sections);
    Listing listing = {image, arch ?: image->arch, sorted, sorted + count};
    bool has_code = false;
    for (Section section = {0}; image->omission != OMISSION_MEMORY && image_next_code_section(image, &section);
         has_code = true)
        print_section(&listing, &section);
    free(sorted);
    if (!image_is_complete(image, failure)) return false;
    if (!has_code) return fail(failure, FAILURE_NOT_LOADABLE, "%s has no section of code to list", image->path);
    if (fflush(stdout) || ferror(stdout)) return fail(failure, FAILURE_SIMULATOR, "cannot write the listing: %m");
    return true;
}

int disassemble_program(const char *path, Arch arch) {
    Failure failure;
    Image *image = image_open(path, IMAGE_TO_INSPECT, &failure);
    bool printed = image && print_image(image, arch, &failure);
    image_close(image);
    if (printed) return 0;
    fprintf(stderr, "hexsim: %s\n", failure.text);
    return (int)failure.kind;
}
