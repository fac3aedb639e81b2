"""--schedule-seed."""
import subprocess

import pytest
from conftest import BUILD, ENGINES

# Each thread is done within one ordinary turn, so no update is lost unless turns vary.
RACE = r"""#include <pthread.h>
#include <stdio.h>
static volatile int total;
static void *add(void *unused) { for (int i = 0; i < 2000; i++) total++; return unused; }
int main(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], 0, add, 0);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], 0);
    printf("%d\n", total);
    return total != 6000;
}
"""


@pytest.fixture
def race(tmp_path):
    subprocess.run([BUILD / "hexsim-cc", "-xc", "-", "-o", tmp_path / "race"], input=RACE, text=True, check=True)
    return "race"


def test_seeds_find_a_race_and_repeat_it(hexsim, race):
    def total(seed, *options):
        return int(hexsim("--deterministic", f"--schedule-seed={seed}", *options, race).stdout)
    totals = {seed: total(seed) for seed in range(12)}
    assert totals[0] == 6000 and len(set(totals.values())) > 3
    worst = min(totals, key=totals.get)
    assert {total(worst, f"--engine={engine}") for engine in ENGINES} == {totals[worst]}
