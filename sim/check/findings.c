#include "sim/check/findings.h"

#include "sim/check/suppressions.h"
#include "sim/check/traces.h"
#include "sim/core/backtrace.h"
#include "sim/core/report.h"
#include "sim/core/symbolizer.h"

#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

static uint64_t packet_number(const Checker *checker) {
    return checker->packets_of_others + checker->cpu->counters.packets;
}

static bool is_suppressed(const Checker *checker, CheckKind check) {
    Frame frame = frame_innermost(checker->cpu, checker->pc);
    for (unsigned depth = 0; checker->suppressions && depth < TRACE_DEPTH; depth++) {
        if (suppressions_cover(checker->suppressions, check, checker->machine, frame.pc)) return true;
        if (!frame_unwind(checker->machine, checker->cpu, &frame)) break;
    }
    return false;
}

// Findings are the same if they are of one check at one packet, with the same callers.
static void **verdict_on(Checker *checker, CheckKind check) {
    void **table = hash_table_place(&checker->verdicts, checker->pc);
    if (table && !*table) *table = calloc(1, sizeof(HashTable));
    return table && *table ? hash_table_place(*table, trace_take(checker) * CHECK_ALL + check) : NULL;
}

bool finding_begin(Checker *checker, CheckKind check, const char *title) {
    if (checker->is_fast) return false;
    if (checker->excused.is_set && checker->excused.packet == packet_number(checker) &&
        checker->excused.address == checker->pc)
        return false;
    void **is_settled = verdict_on(checker, check);
    if (is_settled && *is_settled) return false;
    bool is_wanted = check == CHECK_LEAKS || !is_suppressed(checker, check); // a leak goes by its allocation
    if (is_settled && (!is_wanted || checker->options.keeps_going)) *is_settled = checker;
    Diagnosis *finding = &checker->finding;
    finding->title = title;
    *finding->reason = *finding->advice = '\0';
    return is_wanted;
}

__attribute__((format(printf, 3, 0))) static void append(char *text, size_t room, const char *format, va_list values) {
    size_t used = strlen(text);
    vsnprintf(text + used, room - used, format, values);
}

void finding_say(Checker *checker, const char *format, ...) {
    va_list values;
    va_start(values, format);
    append(checker->finding.reason, sizeof checker->finding.reason, format, values);
    va_end(values);
}

void finding_advise(Checker *checker, const char *format, ...) {
    va_list values;
    va_start(values, format);
    append(checker->finding.advice, sizeof checker->finding.advice, format, values);
    va_end(values);
}

void finding_add_trace(Checker *checker, const char *sentence, uint32_t trace) {
    CallTrace calls = trace_calls(checker, trace);
    for (unsigned i = 0; i < calls.depth; i++)
        finding_advise(checker, "%s %s %s\n", i ? " " : sentence, i ? "called from" : "in",
                       place_caller(checker->machine, calls.returns[i]).text);
}

void finding_title_at(Checker *checker, uint32_t address) {
    const HeapBlock *block = heap_nearest(checker, address);
    checker->finding.title = !block                        ? "access to forbidden memory"
                             : block->is_freed             ? "use after free"
                             : block->kind == BLOCK_BUFFER ? "buffer overrun"
                                                           : "heap overrun";
}

static const char *plural(uint32_t count) { return count == 1 ? "" : "s"; }

void finding_say_position(Checker *checker, uint32_t address) {
    const HeapBlock *block = heap_nearest(checker, address);
    finding_say(checker, "%s", place_value(checker->machine, address).text);
    if (!block) {
        finding_say(checker, " is in no block");
        return;
    }
    Extent extent = block->extent;
    uint32_t offset = address - extent.address, past = offset - extent.size;
    if (address < extent.address)
        finding_say(checker, " is %u byte%s before", -offset, plural(-offset));
    else if (offset < extent.size)
        finding_say(checker, " is at offset %u of", offset);
    else if (past)
        finding_say(checker, " is %u byte%s past the end of", past, plural(past));
    else
        finding_say(checker, " is just past the end of");
    finding_say(checker, " a %s%s of %u byte%s at 0x%08x", block->is_freed ? "freed " : "",
                block->kind == BLOCK_BUFFER ? "buffer" : "block", extent.size, plural(extent.size), extent.address);
    if (block->is_freed) finding_add_trace(checker, "The block was freed", block->freed);
    finding_add_trace(checker, "The block was allocated", block->allocated);
    if (block->kind == BLOCK_BUFFER) finding_advise(checker, "The buffer is the host program's.\n");
}

static bool is_marked(const uint8_t *marks, unsigned lane, unsigned lane_bytes) {
    static const uint8_t none[sizeof(uint64_t)];
    return memcmp(marks + (size_t)lane * lane_bytes, none, lane_bytes) != 0;
}

void finding_say_lanes(Checker *checker, const uint8_t *marks, unsigned size, unsigned lane_bytes) {
    unsigned count = size / lane_bytes, marked = 0;
    for (unsigned lane = 0; lane < count; lane++) marked += is_marked(marks, lane, lane_bytes);
    finding_say(checker, "%s%s", lane_bytes == 1 ? "byte" : "lane", plural(marked));
    const char *separator = " ";
    for (unsigned first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && is_marked(marks, end, lane_bytes);) end++;
        if (end == first) continue;
        finding_say(checker, "%s%u", separator, first);
        if (end > first + 1) finding_say(checker, "-%u", end - 1);
        separator = ", ";
    }
}

static void count_finding(Checker *checker) {
    Findings *findings = &checker->findings;
    if (checker->counting_process != getpid()) findings->count = 0; // those were its parent's
    checker->counting_process = getpid();
    if (findings->count++) return;
    Frame frame = frame_innermost(checker->cpu, checker->pc);
    if (hash_table_get(&checker->replacements, checker->pc)) frame_unwind(checker->machine, checker->cpu, &frame);
    snprintf(findings->first, sizeof findings->first, "%s in %s", checker->finding.title,
             place_caller(checker->machine, frame.pc).text);
}

static bool conclude(Checker *checker, unsigned reg, CpuStop stop) {
    Machine *machine = checker->machine;
    Event *event = &checker->cpu->event, before = *event;
    *event = (Event){CAUSE_FINDING, .number = reg, .packet = checker->pc, .insn = checker->insn};
    count_finding(checker);
    if (!checker->options.keeps_going) return false;
    report_fault(machine, checker->cpu, stop, machine_thread(machine)->number,
                 packet_number(checker) - (stop != STOP_FAULT), checker->options.log);
    fflush(checker->options.log);
    *event = before;
    return true;
}

bool finding_end(Checker *checker, unsigned reg) { return conclude(checker, reg, STOP_FAULT); }

void finding_end_late(Checker *checker, CpuStop stop) {
    if (!conclude(checker, NO_OPERAND, stop)) finding_halt(checker, stop);
}

void finding_halt(Checker *checker, CpuStop stop) {
    checker->excused.is_set = stop == STOP_FAULT;
    checker->excused.packet = packet_number(checker);
    checker->excused.address = checker->pc;
    machine_halt(checker->machine, (MachineHalt){.kind = HALT_FAULT, .signal = SIGABRT, .stop = stop});
}
