#include "sim/timing/nodes.h"

#include <string.h>

static uint32_t take_passages(Nodes *nodes) {
    nodes->annex->issued[nodes->node_count] = NULL;
    uint32_t offset = nodes->node_count++ * NODE_BYTES;
    for (uint32_t at = offset; at < offset + NODE_BYTES; at += sizeof(Passage))
        passage_at(nodes, at)->step = UNFILLED_STEP;
    return offset;
}

uint32_t find_node(Nodes *nodes, const void *space, uint32_t address, const Pipeline *pipeline) {
    size_t bytes = pipeline_bytes(pipeline);
    uint32_t hash = address;
    for (uint32_t word, at = 0; at < bytes; at += sizeof word)
        memcpy(&word, (const char *)pipeline + at, sizeof word), hash = mix(hash, word);
    Node **place = or_failure(nodes, (void *)hash_table_place(&nodes->nodes_by_hash, hash));
    if (has_failed(nodes)) return 0;
    for (const Node *node = *place; node; node = node->next)
        if (node->address == address && node->space == space && node->pipeline.result_count == pipeline->result_count &&
            !memcmp(&node->pipeline, pipeline, bytes))
            return node->offset;
    Node *node = allocate(nodes, offsetof(Node, pipeline) + bytes);
    if (!node) return 0;
    node->next = *place, node->space = space, node->address = address, node->offset = take_passages(nodes);
    memcpy(&node->pipeline, pipeline, bytes);
    nodes->annex->nodes[node->offset / NODE_BYTES] = *place = node;
    return node->offset;
}

const Span *span_of(const Nodes *nodes, const Node *node) {
    const Span *span = *(Span **)address_map_find(&nodes->spans, node->address);
    while (span->space != node->space) span = span->next;
    return span;
}

unsigned walk_packets(Walk walk, const Account *account, Pipeline *pipeline) {
    unsigned cycles = 0;
    memcpy(pipeline, &walk.node->pipeline, pipeline_bytes(&walk.node->pipeline));
    const Stop *stop = walk.packets ? walk.span->first : NULL;
    for (unsigned i = 0; i < walk.packets; i++, stop = stop->next) {
        bool is_last = i + 1 == walk.packets;
        cycles += pipeline_issue(pipeline, stop->site, account);
        if (walk.issued) walk.issued[i] = cycles;
        cycles += pipeline_retire(pipeline, stop->site, is_last ? walk.branch : FALLS_THROUGH,
                                  is_last && walk.is_mispredicted, account);
    }
    return cycles;
}

void nodes_start(void *context, const void *space, Cpu *cpu) {
    Nodes *nodes = context;
    const ModelState *state = nodes->model->state;
    if (!nodes->node_count) take_passages(nodes);
    nodes->first_cycle = state->cycles;
    cpu->runner.pace = find_node(nodes, space, cpu->reg[REG_PC], &state->pipeline);
}

void nodes_stop(void *context, Cpu *cpu, unsigned packets) {
    Nodes *nodes = context;
    Model *model = nodes->model;
    ModelState *state = model->state;
    if (has_failed(nodes)) return;
    const Node *node = node_at(nodes, (uint32_t)cpu->runner.pace);
    state->cycles +=
        (cpu->runner.pace >> PACE_CYCLE_SHIFT) +
        walk_packets((Walk){node, packets ? span_of(nodes, node) : NULL, packets, FALLS_THROUGH, false, NULL},
                     &(Account){&model->sites, 1, model->running, NULL}, &state->pipeline);
    cpu->cycles += state->cycles - nodes->first_cycle;
}

bool nodes_are_full(void *context) {
    const Nodes *nodes = context;
    return nodes->node_count > MAX_NODES / 2 || nodes->bank_count > MAX_BANK_COUNTS / 2;
}

void nodes_reset(Nodes *nodes, Model *model, Annex *annex) {
    hash_table_release(&nodes->nodes_by_hash);
    hash_table_release(&nodes->routes_by_hash);
    address_map_release(&nodes->spans);
    *nodes = (Nodes){model, annex, .spans.slot_bytes = sizeof(Span *)};
}
