"""The picture that `make demo` shows."""
import struct
import zlib
from functools import cache
from pathlib import Path

EDGES = Path(__file__).resolve().parents[1] / "examples/edges.c"


def grey_rows(png):
    assert png[:8] == b"\x89PNG\r\n\x1a\n"
    chunks, at = {}, 8
    while at < len(png):
        size, kind = struct.unpack_from(">I4s", png, at)
        data, crc = struct.unpack_from(f">{size}sI", png, at + 8)
        assert crc == zlib.crc32(kind + data)
        chunks.setdefault(kind, bytearray()).extend(data)
        at += size + 12
    assert list(chunks) == [b"IHDR", b"IDAT", b"IEND"]
    width, height, encoding = struct.unpack(">II5s", chunks[b"IHDR"])
    assert encoding == b"\x08\0\0\0\0"
    pixels = zlib.decompress(chunks[b"IDAT"])
    assert pixels[::width + 1] == bytes(height), "every row is unfiltered"
    return [pixels[start:start + width] for start in range(1, len(pixels), width + 1)]


def smooth(a, b, c):
    return ((a + c + 1) // 2 + b + 1) // 2


@cache
def sobel(scene):
    margin = bytes(len(scene[0]))
    padded = [b"\0" + row + b"\0" for row in (margin, *scene, margin)]
    level = [list(map(smooth, row, row[1:], row[2:])) for row in padded]
    upright = [list(map(smooth, *rows)) for rows in zip(padded, padded[1:], padded[2:])]
    return [bytes(min(255, 2 * (abs(left - right) + abs(above - below)))
                  for left, right, above, below in zip(row, row[2:], level[y], level[y + 2]))
            for y, row in enumerate(upright)]


def test_right_half_holds_the_edges_of_the_left(hexsim, guest, hvx_length):
    done = hexsim(f"--hvx-length={hvx_length}", guest(EDGES, hvx=hvx_length), text=False)
    assert (done.returncode, done.stderr) == (0, b"")
    rows = grey_rows(done.stdout)
    assert (len(rows[0]), len(rows)) == (1024, 384)
    scene = tuple(row[:512] for row in rows)
    assert len(set(b"".join(scene))) > 100, "the scene is shaded"
    assert [row[512:] for row in rows] == sobel(scene)
