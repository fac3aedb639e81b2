"""What the generator makes of a small instruction set, and what it refuses."""
import subprocess

import pytest

ADD = 'insn add 11110011000sssssPP0ttttt000ddddd "Rd = add(Rs,Rt)" { Rd = Rs + Rt; }'
UNIT = "unit M 23\n"
INSTRUCTIONS = UNIT + ADD + """
insn addi 11110011001sssssPP0iiiiiiiiddddd "Rd = add(Rs,#s8)" { Rd = Rs + imm; }
insn wide 11110011010sssssPP000000000ddddd "Rdd = not(Rss)" { Rdd = ~Rss; }
insn stub 11110011011sssssPP000000000ddddd "Rd = stub(Rs)" unimplemented {}
"""


@pytest.fixture
def generate(build_folder, tmp_path):
    def run(definitions, builtins=""):
        (tmp_path / "a.def").write_text(definitions)
        (tmp_path / "b.tsv").write_text(builtins)
        return subprocess.run([build_folder / "generate", ".", "b.tsv", "a.def"], cwd=tmp_path, text=True,
                              capture_output=True)
    return run


def assert_refused(done, place, message):
    assert done.returncode == 1
    assert done.stderr.startswith(f"{place}: error: ") and message in done.stderr


def test_a_family_lists_each_member_with_its_line(generate, tmp_path):
    done = generate(UNIT + 'choice A minus 0 add "+" | 1 sub "-"\n'
                    'insn op_$A 1111001100AsssssPP0ttttt000ddddd "Rd = $A(Rs,Rt)" { Rd = Rs $A Rt; }')
    assert (done.returncode, done.stderr) == (0, "")
    rows = (tmp_path / "rows.txt").read_text().splitlines()
    assert [row.split()[0] for row in rows if "a.def:3" in row] == ["op_add", "op_sub"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_builtins_reach_their_instructions(generate, tmp_path, newline):
    lines = ["# comment", "add\tQ6_add\ti(i,i)", "sub\tQ6_sub\ti(i,u7)\taddi(a,-b) add(a,a)",
             "sum\t-\ti(l)\tadd(a.lo,a.hi)"]
    done = generate(INSTRUCTIONS, newline.join(lines) + newline)
    assert (done.returncode, done.stderr) == (0, "")
    assert (tmp_path / "builtins.txt").read_text().splitlines() == [
        "__builtin_HEXAGON_add add", "__builtin_HEXAGON_sub addi add", "__builtin_sum add"]


@pytest.mark.parametrize("line, message", [
    ("mul\tQ6\ti(i,i)", "no definition gives the instruction mul a body"),
    ("alias\tQ6\ti(i,i)\tadd(a,b) mul(a,b)", "no definition gives the instruction mul a body"),
    ("stub\tQ6\ti(i)", "no definition gives the instruction stub a body"),
    ("add\tQ6\ti(i)", "add takes 2 inputs, not 1"),
    ("add\tQ6\ti(i,i,i)", "add takes 2 inputs, not 3"),
    ("add\tQ6\ti(i,l)", "'b' cannot be Rt of add"),
    ("add\tQ6\ti(V,i)", "'a' cannot be Rs of add"),
    ("add\tQ6\ti(i,s8)", "'b' cannot be Rt of add"),
    ("add\tQ6\tl(i,i)", "no result of type l"),
    ("add\tQ6\tv(i,i)", "no result of type v"),
    ("addi\tQ6\ti(i,i)", "whose type is s8"),
    ("addi\tQ6\ti(i,u8)", "whose type is s8"),
    ("addi\tQ6\ti(i,s8:2)", "whose type is s8"),
    ("alias\tQ6\ti(i,i)\taddi(a,b-1)", "'b-1' cannot be imm of addi"),
    ("alias\tQ6\ti(i)\tadd(a,1)", "'1' cannot be Rt of add"),
    ("alias\tQ6\ti(i)\tadd(a,a.hi)", "'a.hi' cannot be Rt of add"),
    ("alias\tQ6\tl(l)\twide(a.pair)", "'a.pair' cannot be Rss of wide"),
    ("alias\tQ6\ti(i)\tadd(a,b)", "alias has no argument 'b'"),
    ("add Q6 i(i,i)", "with tabs between"),
    ("add\tQ6\ti(i,i", "expected 'name(...)'"),
])
def test_a_bad_builtin_is_refused(generate, line, message):
    assert_refused(generate(INSTRUCTIONS, f"# comment\n{line}\n"), "b.tsv:2", message)


@pytest.mark.parametrize("encoding", ["11110011000sssssPP0ttttt000ddddd", "11110011000sssssPP0ttttt-00ddddd"])
def test_overlapping_encodings_are_refused(generate, encoding):
    done = generate(f'{UNIT}{ADD}\ninsn other {encoding} "Rd = other(Rs,Rt)" {{ Rd = Rs - Rt; }}')
    assert done.returncode == 1
    assert all(word in done.stderr for word in ("a.def:", "overlap", "add", "other"))


@pytest.mark.parametrize("old, new, message", [
    ("insn", "isnn", "isnn"),
    ("000ddddd", "00ddddd", "the encoding has 31 bits, not 32"),
    ("PP0", "0PP", "the parse field belongs in bits 15:14"),
    ("ttttt", "00000", "no bits for operand 't'"),
    ("000ddddd", "uu0ddddd", "a letter that no operand uses"),
    ("000ddddd", "A00ddddd", "no choice defines the letter A"),
    ("insn add", "insn add$A", "$A is not a choice in this encoding"),
    ("insn add 1", 'choice A name 00 "" "" insn add A', "the encoding has 1 of A, but its alternative '00' has 2"),
    ("insn add 1", 'choice A name 0 "$A" "" insn add$A A', "choice A expands to itself"),
    ("insn add 1", """choice A name 0 "" "" insn add$A' A""", "choice A has no text number 2"),
    ('ttttt000ddddd "Rd = add(Rs,Rt)', 'iiiii000ddddd "Rd = add(Rs,#u6)', "width differs from its field's"),
    ('" {', '" slow {', "unknown attribute 'slow'"),
    ('" {', '" slots=4 {', "'4' is not a list of slots"),
    ('Rt)"', "Rt)", "this string is never closed"),
    (" }", "", "this '{' is never closed"),
    ("{ Rd = Rs + Rt; }", "", "expected a body in braces"),
])
def test_a_malformed_definition_is_refused(generate, old, new, message):
    assert_refused(generate(UNIT + ADD.replace(old, new)), "a.def:2", message)


def test_an_instruction_needs_a_unit(generate):
    assert_refused(generate(ADD), "a.def:1", "a 'unit' line must come before")
