"""Includes point down the layers of docs/architecture.md, never up."""
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
LAYERS = ["cli", "debugger", "sim", "loader", "hvx", "exec", "decode", "base"]


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_nothing_includes_a_higher_layer(layer):
    forbidden = {*LAYERS[:LAYERS.index(layer)], "tests", "bench", "examples", ".."}
    upward = [f"{file.relative_to(ROOT)} includes {header}"
              for file in (ROOT / layer).rglob("*") if file.is_file()
              for header in re.findall(r'^\s*#\s*include\s*["<](.+)[">]', file.read_text(errors="replace"), re.M)
              if header.split("/")[0] in forbidden]
    assert upward == []
