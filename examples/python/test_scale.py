"""Checks an HVX kernel against NumPy. Run it with pytest."""
from pathlib import Path

import numpy as np
import pytest

import hexsim


@pytest.fixture(scope="module", params=[64, 128])
def kernel(request):
    return hexsim.compile(Path(__file__).with_name("scale.c").read_text(), hvx_length=request.param)


@pytest.mark.parametrize("count", [0, 1, 64, 1000])
@pytest.mark.parametrize("gain", [0, 12345, -32768])
def test_it_matches_numpy(kernel, count, gain):
    samples = np.random.default_rng(1).integers(-32768, 32768, count, dtype=np.int16)
    samples[:1] = -32768  # times -32768, it saturates
    out = np.empty_like(samples)
    kernel.scale(out, samples, count, gain)
    np.testing.assert_array_equal(out, np.clip((samples.astype(np.int64) * gain + 0x4000) >> 15, -32768, 32767))


def test_it_takes_few_packets_for_a_vector(kernel):
    samples = np.zeros(100 * kernel.machine.vector_length // 2, np.int16)
    kernel.scale(samples, samples, len(samples), 100)
    assert kernel.scale.counts.packets < 100 * 10


def test_a_wrong_count_is_caught(kernel):
    with pytest.raises(hexsim.Fault, match="out is the buffer of 2000 bytes"):
        kernel.scale(np.zeros(1000, np.int16), np.ones(1001, np.int16), 1001, 100)
