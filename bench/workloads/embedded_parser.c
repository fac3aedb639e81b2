// A tokeniser that is a state machine, and a recursive parser over its tokens.
#include "bench/workloads/workload.h"

typedef enum State { BETWEEN, NUMBER, FRACTION, NAME, STRING, ESCAPE } State;

typedef struct Token {
    uint8_t kind;
    uint16_t start, length;
} Token;

static char text[4096];
static Token tokens[sizeof text + 1];

static int is_digit(char c) { return c >= '0' && c <= '9'; }
static int is_letter(char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }

KERNEL State next_state(State state, char c) {
    switch (state) {
    case NUMBER: return is_digit(c) ? NUMBER : c == '.' ? FRACTION : BETWEEN;
    case FRACTION: return is_digit(c) ? FRACTION : BETWEEN;
    case NAME: return is_letter(c) || is_digit(c) ? NAME : BETWEEN;
    case STRING: return c == '"' ? BETWEEN : c == '\\' ? ESCAPE : STRING;
    case ESCAPE: return STRING;
    default: return is_digit(c) ? NUMBER : is_letter(c) ? NAME : c == '"' ? STRING : BETWEEN;
    }
}

KERNEL void tokenise(void) {
    Token *token = tokens;
    State state = BETWEEN;
    for (unsigned at = 0, start = 0; at < sizeof text; at++) {
        State next = next_state(state, text[at]);
        if (state == BETWEEN) start = at;
        if (next == BETWEEN && (state != BETWEEN || text[at] != ' '))
            *token++ = (Token){state ? state : (uint8_t)text[at], (uint16_t)start, (uint16_t)(at - start)};
        state = next;
    }
    token->kind = 0;
}

KERNEL uint32_t value_of(const Token *token) {
    uint32_t value = 0;
    for (const char *at = text + token->start; at < text + token->start + token->length; at++)
        value = token->kind == NUMBER ? 10 * value + (uint32_t)(*at - '0') : fold(value, (uint8_t)*at);
    return value;
}

KERNEL uint32_t parse_list(const Token **at) {
    uint32_t hash = 1;
    while ((*at)->kind) {
        const Token *token = (*at)++;
        if (token->kind == ']') break;
        hash = fold(hash, token->kind == '[' ? parse_list(at) : token->kind == ',' ? hash >> 3 : value_of(token));
    }
    return hash;
}

static uint32_t run(void) {
    static const char *const words[8] = {"[ ", "] ", ", ", "12345 ", "3.14 ", "true ", "\"a \\\"b\\\" c\" ", "name42 "};
    uint32_t hash = 0;
    for (size_t at = 0; at < sizeof text;)
        for (const char *c = words[next_random() & 7]; *c && at < sizeof text;) text[at++] = *c++;
    for (int round = 0; round < ROUNDS(8000); round++) {
        tokenise();
        for (const Token *at = tokens; at->kind;) hash = fold(hash, parse_list(&at));
    }
    return hash;
}
