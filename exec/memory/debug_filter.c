#include "exec/memory/debug_filter.h"

#include "exec/memory/code.h"
#include "exec/memory/private.h"
#include "exec/memory/soft_tlb.h"

static bool bars_page(const DebugFilter *filter, uint32_t page, Access access) {
    return filter->bars_page(filter->context, page, access);
}

void memory_set_debug_filter(Memory *memory, const DebugFilter *filter) {
    memory->filter = filter;
    memory->bars_page = bars_page;
    memory_revoke(memory, 0, ADDRESS_SPACE, ACCESS_READ | ACCESS_WRITE);
    memory_spoil_all_code(memory);
}

const DebugFilter *memory_debug_filter(const Memory *memory) { return memory->filter; }
