"""Where the timing model's figures show: reports, the debugger, the gate, hexagon-sim and Python."""
import html.parser
import json
import os
import re
import shutil
import subprocess

import pytest
from conftest import BUILD, ENGINES

# A pass is a load, a multiply that waits 2 cycles for it, and an add: 2 + 4 + 2 cycles.
KERNEL = """#include "examples/hvx_types.h"

static HVX_Vector data[1];
__attribute__((noinline)) void NAME(void) {
    __asm__ volatile("loop0(1f,#1000)" ::: "lc0", "sa0");
    __asm__ volatile("1: { v3 = vmem(%0+#0) }" :: "r"(data) : "v3"); // <b>&amp; "x"</b> <script>x()</script>
    __asm__ volatile("{ v4.w = vmpyi(v3.w,r0.b) }" ::: "v4");
    __asm__ volatile("{ v5.w = vadd(v4.w,v5.w) }:endloop0" ::: "v5");
}
int main(void) { for (volatile int i = 0; i < PASSES; i++) NAME(); return 0; }
"""
ODD_NAME = "<img src=x onerror=alert(1)>&fir"


@pytest.fixture
def kernel(guest, tmp_path):
    def build(passes=3, name="fir"):
        text = KERNEL.replace("__attribute__((", f'void NAME(void) __asm__("{name}"); __attribute__((')
        (tmp_path / "fir.c").write_text(text + '#include "tests/guests/guest.h"\n')
        return guest(tmp_path / "fir.c", "-DNAME=kernel", f"-DPASSES={passes}", hvx=128)
    return build


def run(tmp_path, program, *arguments):
    return subprocess.run([BUILD / program, *map(str, arguments)], cwd=tmp_path, text=True, capture_output=True)


def test_statistics_without_timing_have_no_cycles(hexsim, kernel, tmp_path):
    hexsim("--stats=stats", "--trace=trace", "--profile=profile", kernel())
    assert not re.search("cycle|stall", "".join((tmp_path / name).read_text() for name in ("stats", "trace", "profile"))
                         .replace(str(tmp_path), ""), re.I)


def test_statistics(hexsim, kernel, tmp_path):
    summary = hexsim("--timing", "--stats", "--stats=stats", kernel()).stderr
    stats = json.loads((tmp_path / "stats").read_text())
    assert stats["stalls"]["hvx_dependency"] == 2 * 3000 and stats["caches"]["l2"]["hvx_loads"] == 3000
    assert stats["caches"]["l2"]["hvx_load_misses"] == 1 and stats["thread_cycles"] == (stats["cycles"] + 1) // 2
    assert stats["functions"][0]["name"] == "fir" and 24000 < stats["functions"][0]["cycles"] < 25000
    assert f"cycles: {stats['cycles']} (" in summary and re.search(r" 6000  waiting for a vector result", summary)


def test_annotation_gives_the_reason_and_the_bound(hexsim, kernel):
    text = hexsim("--annotate", kernel(passes=300)).stderr
    assert "It was entered 300 times and made 300000 passes, each of 8.00 cycles in 3.00 packets." in text
    assert re.search(r"4\.00  V\.\.\.   \.\.M\.  0x\w+ { v4.w = vmpyi\(v3.w,r0.b\) }\n"
                     r" +waits 2 cycles for v3, from the vmem at fir.c:6\n", text)
    assert "Bound by waiting for a vector result, at 25% of its cycles." in text


@pytest.mark.parametrize("body, bound", [
    ("{ v1:0.h = vmpy(v2.ub,r0.b) }", "the HVX multipliers, in use for 100%"),
    ("{ v0 = valign(v1,v2,r0); v3 = v4 }", "the HVX permute unit"),
    ("{ r2 = memw(r29); r3 = memw(r29+#8) }", "slots 0 and 1"),
    ("{ r2 = #1 }\n{ r3 = #1 }", "its number of packets"),
    ("{ v0 = vmem(r1++#1) }", "the bandwidth of main memory"),
    ("{ r2 = memw(r1); r1 = add(r1,#128) }", "scalar accesses that miss"),
])
def test_what_bounds_a_loop(hexsim, asm_guest, body, bound):
    program = asm_guest(f"r1 = ##large\nr4 = ##30000\nloop0(1f,r4)\n1: {body}:endloop0\n"
                        ".bss\n.p2align 7\nlarge: .space 4<<20", hvx=128)
    assert f"Bound by {bound}" in hexsim("--annotate", program).stderr


def test_jump_back_from_a_cold_path_is_no_loop(hexsim, asm_guest):
    program = asm_guest("jump 2f\n1: r0 = #0\njump 3f\n2: jump 1b\n3:")
    assert hexsim("--annotate", program).stderr == "The program ran no loop.\n"


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text, self.attributes = set(), "", []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def check_page(page):
    assert not page.tags & {"script", "img", "b", "link", "iframe"}
    assert not {name for name, _ in page.attributes} & {"src", "href", "onerror"}
    assert f"Loop 1: {ODD_NAME} at fir.c:6" in page.text and '<b>&amp; "x"</b> <script>' in page.text
    assert "waits 2 cycles for v3, from the vmem at fir.c:6" in page.text
    assert ("class", "slot V") in page.attributes and ("class", "slot L") in page.attributes


def test_page_keeps_names_and_source_as_text(hexsim, kernel, tmp_path):
    assert hexsim("--report=page.html", kernel(name=ODD_NAME)).returncode == 0
    check_page(Page((tmp_path / "page.html").read_text()))


def test_page_has_source_that_was_saved_on_windows(hexsim, kernel, tmp_path):
    program = kernel()
    hexsim("--report=clean.html", program)
    source = tmp_path / "fir.c"
    source.write_bytes(b"\xef\xbb\xbf" + source.read_bytes().replace(b"\n", b"\r\n"))
    hexsim("--report=saved.html", program)
    assert (tmp_path / "saved.html").read_text() == (tmp_path / "clean.html").read_text()


def in_browser(tmp_path, page):
    as_root = ["--no-sandbox"] * (os.geteuid() == 0)
    return subprocess.run(
        [shutil.which("chromium"), "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", f"--user-data-dir={tmp_path}/browser",
         *as_root, "--window-size=1400,900", "--dump-dom", page.as_uri()],
        text=True, capture_output=True, timeout=120).stdout


def browser_test_page_is_drawn(hexsim, kernel, tmp_path):
    """make test-browser runs it."""
    hexsim("--report=page.html", kernel(name=ODD_NAME))
    check_page(Page(in_browser(tmp_path, tmp_path / "page.html")))
    probe = """<script>const of = (query) => [...document.querySelectorAll(query)];
        document.title = JSON.stringify({
            colours: [".slot.V", ".slot.L"].map(query => getComputedStyle(of(query)[0]).backgroundColor),
            bars: of(".loop .bar").slice(0, 3)
                .map(bar => [...bar.children].reduce((sum, part) => sum + part.offsetWidth, 0)),
            overflows: document.documentElement.scrollWidth > innerWidth})</script>"""
    (tmp_path / "probed.html").write_text((tmp_path / "page.html").read_text().replace("</html>", probe))
    seen = json.loads(re.search("<title>(.*)</title>", in_browser(tmp_path, tmp_path / "probed.html"))[1])
    assert len(set(seen["colours"])) == 2 and not seen["overflows"]
    assert seen["bars"][1] == pytest.approx(2 * seen["bars"][2], abs=3) and seen["bars"][2] > 50


def inclusive_costs(tmp_path, name):
    listing = subprocess.check_output(["callgrind_annotate", "--inclusive=yes", "--threshold=100", "--show-percs=no",
                                       "--show=Cycles,HvxDep", "--auto=no", name], cwd=tmp_path, text=True)
    return {function: [int(cost.replace(",", "").replace(".", "0")) for cost in costs]
            for *costs, function in re.findall(r"^ *([\d,]+) +([\d,.]+) +(?:\S*:)?(\w+)", listing, re.M)}


def test_profile_has_cycles_and_stalls_with_calls_included(hexsim, kernel, tmp_path):
    profiles = set()
    for engine in ENGINES:
        hexsim("--timing", "--profile=profile", "--stats=stats", f"--engine={engine}", kernel())
        profiles.add((tmp_path / "profile").read_text())
    stats, costs = json.loads((tmp_path / "stats").read_text()), inclusive_costs(tmp_path, "profile")
    own = {function["name"]: function["cycles"] for function in stats["functions"]}
    assert len(profiles) == 1 and costs["PROGRAM"] == [stats["cycles"], 6000]
    assert costs["fir"] == [own["fir"], 6000] and costs["main"] == [own["main"] + own["fir"], 6000]


def test_timed_reports_merge_with_their_like_only(hexsim, kernel, tmp_path):
    for name, options in ("a", ["--timing"]), ("b", ["--timing"]), ("plain", []):
        hexsim(*options, f"--profile={name}.out", f"--stats={name}.json", kernel())
    run(tmp_path, "hexsim-merge", "--stats=sum.json", "--profile=sum.out", "a.out", "b.out", "a.json", "b.json")
    one, both = (json.loads((tmp_path / name).read_text()) for name in ("a.json", "sum.json"))
    assert both["cycles"] == 2 * one["cycles"] and both["stalls"]["hvx_dependency"] == 12000
    assert both["caches"]["l2"]["hvx_loads"] == 6000
    assert both["functions"][0]["cycles"] == 2 * one["functions"][0]["cycles"]
    assert inclusive_costs(tmp_path, "sum.out")["PROGRAM"] == [both["cycles"], 12000]
    for option, files in ("--stats=mixed", ["a.json", "plain.json"]), ("--profile=mixed", ["a.out", "plain.out"]):
        refused = run(tmp_path, "hexsim-merge", option, *files)
        assert refused.returncode == 125 and f"{files[1]} was made without --timing" in refused.stderr


def test_children_add_their_cycles(hexsim, c_guest, tmp_path):
    program = c_guest("""int main(void) {
        long child = system_call(220, 17, 0, 0, 0, 0, 0);
        if (child) system_call(260, child, 0, 0, 0, 0, 0);
        else __asm__ volatile("loop0(1f,%0)\\n1: { r2 = sfmpy(r2,r2) }:endloop0" :: "r"(100000) : "r2", "lc0", "sa0");
        return 0;
    }""")
    assert hexsim("--stats=stats", "--save-cycles=gate", program).returncode == 0
    stats = json.loads((tmp_path / "stats").read_text())
    assert 400000 < stats["cycles"] < 403000 and stats["cycles"] == stats["packets"] + sum(stats["stalls"].values())
    assert (tmp_path / "gate").read_text().startswith(f"hexsim-cycles 1\n{stats['cycles']} ")


def test_trace_and_debugger_show_the_stall(hexsim, kernel, tmp_path):
    program = kernel()
    hexsim("--timing", "--trace=trace", program)
    cycle = int(re.findall(r"vmpyi.*\n    cycle (\d+)\n(?:    stall .*\n)*?"
                           r"    stall 2 hvx_dependency v3, from the vmem at fir.c:6\n",
                           (tmp_path / "trace").read_text())[1])
    (tmp_path / "script").write_text("break fir.c:7\nrun\ncontinue\ninfo timing\nstepi\n")
    shown = hexsim("--timing", "--script=script", program).stdout
    assert f"The thread is at cycle {cycle - 4}.\nIts next packet issues at cycle {cycle}" in shown
    assert f"ends at cycle {cycle}\n     waits 2 cycles for v3, from the vmem at fir.c:6\n" in shown
    assert "Start hexsim with --timing" in hexsim("--script=script", program, stderr=subprocess.STDOUT).stdout


@pytest.mark.parametrize("program, failure", [("hexsim", 124), ("hexsim-test", 1)])
def test_gate_on_cycles_sees_what_packets_do_not(asm_guest, tmp_path, program, failure):
    def check(source, *options):
        loop = f"loop0(1f,#1000)\n1: {{ r2 = mpyi({source},r4) }}:endloop0\nr0 = #0"
        shutil.copy(asm_guest(loop), tmp_path / "test.elf")
        return run(tmp_path, program, *options, "test.elf")
    assert check("r3", "--save-cycles=cycles").returncode == check("r3", "--save-packets=packets").returncode == 0
    assert check("r3", "--check-cycles=cycles").returncode == check("r2", "--check-packets=packets").returncode == 0
    slower = check("r2", "--check-cycles=cycles")
    saved = int((tmp_path / "cycles").read_text().split()[2])
    assert slower.returncode == failure and f"{saved + 2 * 999} cycles, up" in slower.stdout + slower.stderr
    assert check("r2", "--check-cycles=cycles", "--max-growth=200").returncode == 0
    assert "not a file of cycle counts" in check("r3", "--check-cycles=packets").stderr
    assert "not on both" in check("r3", "--check-cycles=cycles", "--save-packets=packets").stderr
    assert run(tmp_path, "hexsim-merge", "--cycles=merged", "cycles", "packets").returncode == 0
    assert (tmp_path / "merged").read_text() == (tmp_path / "cycles").read_text()


def test_hexagon_sim_uses_the_model(standalone_c_guest, tmp_path):
    program = standalone_c_guest(
        "int main(void) { for (int i = 0; i < 1000; i++) *(volatile int *)(0x800000 + 64 * i); }")

    def events(*options):
        done = run(tmp_path, "compat/hexagon-sim", "--timing", "--pmu_statsfile=pmu", "--statsfile=counts", *options,
                   program)
        assert "no effect" not in done.stderr
        counts = {name.strip(): int(count)
                  for name, count in re.findall(r"([\w ]+):(\d+)$", (tmp_path / "pmu").read_text(), re.M)}
        assert f"Pcycles={counts['QDSP6_clk_cnt']}\n" in (tmp_path / "counts").read_text()
        return counts
    usual, slower = events(), events("--buspenalty", "100", "--busratio", "3")
    assert "0x13:DCACHE_DEMAND_MISS:" in (tmp_path / "pmu").read_text() and 1000 <= usual["DCACHE_DEMAND_MISS"] < 1050
    misses = usual["L2_DU_READ_MISS"]
    assert misses >= 1000 and slower["DU_CACHE_MISS_PVIEW_CYCLES"] - usual["DU_CACHE_MISS_PVIEW_CYCLES"] >= 150 * misses
    assert 100000 <= events("--plimit", "100000")["QDSP6_clk_cnt"] < 100300
