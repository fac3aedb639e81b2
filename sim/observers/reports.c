#include "sim/observers/reports.h"

#include "sim/observers/annotation.h"
#include "sim/observers/callgrind.h"
#include "sim/observers/cobertura.h"
#include "sim/observers/html_report.h"
#include "sim/observers/line_counts.h"
#include "sim/observers/statistics.h"

static bool wants_coverage(const ReportStreams *wanted) { return wanted->coverage || wanted->cobertura; }

bool reports_hand_over(const ReportStreams *wanted, const Counts *counts, SharedCounts *shared) {
    Statistics statistics = {0};
    Coverage coverage = {0};
    bool done = statistics_add(&statistics, counts) && (!wants_coverage(wanted) || add_line_counts(&coverage, counts));
    Text texts[PART_KINDS];
    for (PartKind kind = 0; kind < PART_KINDS; kind++) {
        FILE *out = text_writer(&texts[kind]);
        if (kind == PART_STATISTICS) statistics_save(&statistics, out);
        if (kind == PART_COVERAGE) coverage_save(&coverage, out);
        if (kind == PART_CALLGRIND && wanted->callgrind) callgrind_write_body(counts, out);
        fclose(out);
    }
    done = done && shared_counts_add(shared, texts);
    for (PartKind kind = 0; kind < PART_KINDS; kind++) free(texts[kind].bytes);
    coverage_release(&coverage);
    statistics_release(&statistics);
    return done;
}

static bool merge_coverage(Coverage *coverage, Text text) {
    if (!text.size) return true;
    FILE *in = fmemopen(text.bytes, text.size, "r");
    if (!in) return false;
    bool merged = !coverage_merge(coverage, in);
    fclose(in);
    return merged;
}

static bool write_coverage(const Counts *counts, RunEnd end, Filtered *filtered, const ReportStreams *out) {
    Coverage coverage = {.cut_short = end.cut_short};
    bool done = add_line_counts(&coverage, counts);
    for (const Part *part = end.parts; done && part; part = part->next)
        done = merge_coverage(&coverage, part->texts[PART_COVERAGE]);
    *filtered = coverage_filter(&coverage, end.filter);
    if (done && out->coverage) done = coverage_write(&coverage, out->coverage);
    if (done && out->cobertura) done = cobertura_write(&coverage, end.folder, out->cobertura);
    coverage_release(&coverage);
    return done;
}

static void write_callgrind(const Counts *counts, RunEnd end, const Mix *mix, FILE *out) {
    const uint64_t *costs = mix->is_timed ? mix->costs.of : NULL;
    callgrind_write_header(counts->machine->options.arguments, end.cut_short, mix->total.packets, costs, out);
    callgrind_write_body(counts, out);
    for (const Part *part = end.parts; part; part = part->next)
        fwrite(part->texts[PART_CALLGRIND].bytes, 1, part->texts[PART_CALLGRIND].size, out);
    uint64_t listed = 0;
    for (unsigned fill = 0; fill <= PROFILE_MAX_INSTRUCTIONS; fill++) listed += mix->fill[fill];
    callgrind_write_footer(listed, costs, out);
}

static bool write_loops(const Counts *counts, const Statistics *statistics, const ReportStreams *out) {
    HotLoops hot;
    bool found = hot_loops_find(&hot, counts);
    if (found && out->annotation) annotation_write(counts, &hot, statistics->cut_short, out->annotation);
    bool done = found && (!out->page || html_report_write(counts, &hot, statistics, out->page));
    hot_loops_release(&hot);
    return done;
}

bool reports_write(const ReportStreams *out, const Counts *counts, RunEnd end, Filtered *filtered) {
    Statistics statistics = {.cut_short = end.cut_short};
    bool done = statistics_add(&statistics, counts);
    for (const Part *part = end.parts; done && part; part = part->next)
        done = statistics_merge(&statistics, part->texts[PART_STATISTICS].bytes);
    statistics_rank(&statistics);
    if (done && out->summary) statistics_write_summary(&statistics, end.seconds, out->summary);
    if (done && wants_coverage(out)) done = write_coverage(counts, end, filtered, out);
    if (done && out->json) statistics_write_json(&statistics, counts->machine->options.program, out->json);
    if (done && out->callgrind) write_callgrind(counts, end, &statistics.mix, out->callgrind);
    if (done && out->histogram) statistics_write_histogram(&statistics, out->histogram);
    if (done && (out->annotation || out->page)) done = write_loops(counts, &statistics, out);
    statistics_release(&statistics);
    return done;
}
