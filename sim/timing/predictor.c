#include "sim/timing/predictor.h"

// A state is the place of a byte in Way.successors, with or without MISPREDICTED.
enum { WEAK_TRUST = 0, STRONG_TRUST = 8, WEAK_DOUBT = 32, STRONG_DOUBT = 40 };

static uint64_t transition(unsigned from, uint64_t to) { return to << from | to << (from | MISPREDICTED); }

static uint64_t successors(bool hint_was_right) {
    if (hint_was_right)
        return transition(WEAK_TRUST, STRONG_TRUST) | transition(STRONG_TRUST, STRONG_TRUST) |
               transition(WEAK_DOUBT, WEAK_TRUST | MISPREDICTED) | transition(STRONG_DOUBT, WEAK_DOUBT | MISPREDICTED);
    return transition(WEAK_TRUST, WEAK_DOUBT | MISPREDICTED) | transition(STRONG_TRUST, WEAK_TRUST | MISPREDICTED) |
           transition(WEAK_DOUBT, STRONG_DOUBT) | transition(STRONG_DOUBT, STRONG_DOUBT);
}

void predictor_bind(Predictor *predictor, const Site *site, unsigned taken, Way *way) {
    if (!site->branches[0].is_guessed) return;
    way->prediction = &predictor->states[site->address / 4 % PREDICTOR_ENTRIES];
    way->successors = successors(site->branches[0].is_likely == (taken == 0));
}
