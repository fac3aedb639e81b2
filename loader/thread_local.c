#include "loader/thread_local.h"

#include <libelf.h>

uint32_t thread_local_distance(const Image *image) {
    const Elf32_Phdr *headers = elf32_getphdr(image->elf);
    for (unsigned i = 0; headers && i < image->header_count; i++) {
        const Elf32_Phdr *block = &headers[i];
        uint32_t misalignment = (block->p_align ?: 1) - 1;
        if (block->p_type == PT_TLS) return block->p_memsz + (-(block->p_vaddr + block->p_memsz) & misalignment);
    }
    return 0;
}
