#include "sim/check/traces.h"

#include "sim/core/packet_start.h"
#include "sim/core/symbolizer.h"
#include "exec/memory/mmu.h"
#include "base/array.h"

typedef struct Traces {
    HashTable numbers; // by hash, or by the next free key after it
    CallTrace *list;
    size_t count, room;
} Traces;

static bool read_frame(const Checker *checker, uint32_t address, uint32_t record[2]) {
    uintptr_t entry = checker->soft_tlb->read[address >> PAGE_BITS];
    if (address % 8) return false;
    if (!entry) return mmu_peek(checker->cpu, address, record, 8);
    memcpy(record, (const void *)(entry + address), 8); // NOLINT(performance-no-int-to-ptr)
    return true;
}

static uint32_t keep(Checker *checker, const CallTrace *trace, uint32_t hash) {
    Traces *traces = checker->traces ?: (checker->traces = calloc(1, sizeof *traces));
    for (void **place; traces && (place = hash_table_place(&traces->numbers, hash)); hash++) {
        uintptr_t number = (uintptr_t)*place;
        if (number && !memcmp(&traces->list[number - 1], trace, sizeof *trace)) return number;
        if (number) continue;
        if (!ARRAY_RESERVE(traces->list, traces->count + 1, &traces->room)) break;
        traces->list[traces->count++] = *trace;
        *place = (void *)traces->count; // NOLINT(performance-no-int-to-ptr)
        return traces->count;
    }
    return 0;
}

uint32_t trace_take(Checker *checker) {
    const Cpu *cpu = checker->cpu;
    CallTrace trace = {1, {cpu->reg[REG_LR]}};
    uint32_t hash = cpu->reg[REG_LR], record[2];
    for (uint32_t frame = cpu->reg[REG_FP], below = cpu->reg[REG_SP];
         trace.depth < TRACE_DEPTH && frame >= below && frame && read_frame(checker, frame, record);
         below = frame + 1, frame = record[0])
        hash = hash * 0x9e3779b1 + (trace.returns[trace.depth++] = record[1] ^ cpu->reg[REG_FRAMEKEY]);
    return keep(checker, &trace, hash);
}

CallTrace trace_calls(const Checker *checker, uint32_t number) {
    CallTrace calls = {0};
    const CallTrace *trace = number ? &checker->traces->list[number - 1] : &calls;
    for (const uint32_t *at = trace->returns;
         at < trace->returns + trace->depth && machine_image_at(checker->machine, *at); at++) {
        uint32_t call = calls.returns[calls.depth++] = packet_start(checker->cpu, *at - 4, 0);
        const Symbol *function = machine_symbol_at(checker->machine, call);
        if (function && !strcmp(function->name, "main")) break;
    }
    return calls;
}

void traces_release(Checker *checker) {
    if (!checker->traces) return;
    hash_table_release(&checker->traces->numbers);
    free(checker->traces->list);
    free(checker->traces);
    checker->traces = NULL;
}
