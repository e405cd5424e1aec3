"""The decoder and the patcher, against what nvdisasm reads in tests/sass/corpus and in its probed copies."""

import functools
import json
import os
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FLOPSTAT_BUILD", ROOT / "build")).resolve()
CORPUS = BUILD / "tests/sass"
TOOLS = os.pathsep.join([os.environ["PATH"], str(ROOT / ".tools/cuobjdump/bin")])
NVDISASM = shutil.which("nvdisasm", path=TOOLS)
pytestmark = pytest.mark.skipif(not NVDISASM, reason="needs nvdisasm")

MODULES = ["arithmetic", "control", "control.lineinfo", "crowded", "warp_products", "warpgroup_products"]
each_module = pytest.mark.parametrize("module", MODULES)

REUSE_FLAGS = 15 << 122
WRITE_BARRIER, READ_BARRIER, WAITS = 110, 113, 116  # their first bits
SCALARS = ["FADD", "FMUL", "FFMA", "DADD", "DMUL", "DFMA"]
JUMPS = ["BRA", "BRX", "BRXU", "CALL", "RET", "EXIT"]
# The sum that each kind goes to where there is one for each precision, and its operations.
BY_PRECISION = {
    kind: (f"asked_{precision}", operations)
    for precision, letter, lanes in [("fp64", "d", 1), ("fp32", "f", 1), ("fp16", "h", 2)]
    for kind, operations in [
        (f"{letter}add", lanes),
        (f"{letter}mul", lanes),
        (f"{letter}fma", 2 * lanes),
        (f"atomic_{precision}", 1),
    ]
}


@dataclass
class Instruction:
    guard: str
    name: str
    operands: list
    bits: int
    targets: list

    @property
    def opcode(self):
        return self.name.split(".")[0]


@dataclass
class Kernel:
    name: str
    view: dict  # from probe_cubin
    code: list
    copy: list = field(default_factory=list)


def parse(section):
    lines = re.findall(
        r"((?:^\S+:\n)*)\s+/\*\w+\*/\s+(@\S+)?\s*([\w.]+)(.*);\s*/\* (0x\w+) \*/\s+/\* (0x\w+) \*/",
        section,
        re.M,
    )
    places = {label[:-1]: at for at, line in enumerate(lines) for label in line[0].split()}
    return [
        Instruction(
            guard.replace("@PT", ""),
            name,
            [operand.strip().replace(".reuse", "") for operand in rest.split(",")],
            int(high, 16) << 64 | int(low, 16),
            [places[label] for label in re.findall(r"[.$][\w$]+", rest) if label in places],
        )
        for _, guard, name, rest, low, high in lines
    ]


def disassemble(cubin):
    """Each function's listing, by its name."""
    run = subprocess.run([NVDISASM, "-c", "-hex", cubin], capture_output=True, text=True)
    # CUDA 13's nvdisasm warns of the format of any cubin from CUDA 12.
    complaints = [line for line in run.stderr.splitlines() if not re.search("Old format|Dataflow", line)]
    assert (run.returncode, complaints) == (0, []), run.stderr
    parts = re.split(r"^//-+ \.text\.(\S+)\s+-+$", run.stdout, flags=re.M)
    return dict(zip(parts[1::2], parts[2::2]))


def probe(cubin, folder):
    return json.loads(subprocess.check_output([BUILD / "bin/probe_cubin", cubin, folder]))


def load(cubin, folder):
    listings = disassemble(cubin)
    found = [Kernel(name, view, parse(listings[name])) for name, view in probe(cubin, folder).items()]
    for kernel in found:
        if "copy" in kernel.view:
            kernel.copy = parse(disassemble(kernel.view["copy"])[kernel.name + "_flopstat_probed"])
    return found


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    return functools.cache(lambda module: load(CORPUS / f"{module}.cubin", tmp_path_factory.mktemp("copies")))


@pytest.fixture
def copied(kernels, module):
    found = [kernel for kernel in kernels(module) if kernel.copy]
    assert found
    return found


def product_increment(instruction):
    name, opcode = instruction.name, instruction.opcode
    shape = re.search(r"\.(\d+)x(\d+)x(\d+)", name) or re.search(r"\.(16|8)(8)(\d+)", name)
    m, n, k = map(int, shape.groups())
    floats = "tf32" if ".TF32" in name else "bf16" if ".BF16" in name else "fp16"
    kind = {"H": floats, "I": "int8", "B": "int1", "D": "fp64", "Q": "fp8"}[opcode[0]]
    return [f"tensor_{kind}", 2 * m * n * k // (128 if opcode.endswith("GMMA") else 32)]


def increment(instruction):
    """The counter and the amount for each thread that an instruction's text implies."""
    name, opcode = instruction.name, instruction.opcode
    if opcode in SCALARS:
        return [opcode.lower(), 1]
    if opcode in ["HADD2", "HMUL2", "HFMA2"]:
        only_moves = name == "HADD2.F32" or "RZ" in instruction.operands[1]
        return None if only_moves else [opcode[:-1].lower(), 1]
    if opcode.endswith("MMA"):
        return product_increment(instruction)
    if added := re.match(r"(?:ATOM|RED).*\.ADD\.B?F(\d+)(?:x(\d))?", name):
        return [f"atomic_fp{added[1]}", int(added[2] or 1)]
    return None


def uniform_registers_written(instruction):
    """Results come first, with predicates among them. Some instructions begin with one that they read."""
    if instruction.opcode in ["BRXU", "BRA", "WARPSYNC", "NANOSLEEP"]:
        return []
    first = next((each for each in instruction.operands if not re.fullmatch(r"U?P[T\d]", each)), "")
    if not re.fullmatch(r"UR\d+", first):
        return []
    width = 4 if ".128" in instruction.name else 2 if re.search(r"\.64|\.WIDE", instruction.name) else 1
    return list(range(int(first[2:]), int(first[2:]) + width))


def probes(kernel):
    """The instructions that each site jumps to, up to the jump back."""
    found = {}
    for at, jump in enumerate(kernel.copy[: len(kernel.code)]):
        if jump.opcode == "BRA" and jump.targets[0] >= len(kernel.code):
            begin = jump.targets[0]
            end = next(to for to in range(begin, len(kernel.copy)) if kernel.copy[to].opcode == "BRA")
            found[at] = kernel.copy[begin : end + 1]
    return found


def blocks(code):
    starts = {0, len(code)}
    for at, instruction in enumerate(code):
        if instruction.opcode in JUMPS:
            starts |= {at + 1, *instruction.targets}
    starts = sorted(starts)
    return [range(begin, end) for begin, end in zip(starts, starts[1:])]


def reachable(code, places):
    returns = [at + 1 for at, instruction in enumerate(code) if instruction.opcode == "CALL"]
    seen, pending = set(), list(places)
    while pending:
        at = pending.pop()
        if at in seen or at >= len(code):
            continue
        seen.add(at)
        each = code[at]
        if each.opcode in JUMPS:
            pending += returns if each.opcode == "RET" else each.targets
        if each.name not in ["BRA", "EXIT", "RET.REL.NODEC"] or each.guard or len(each.operands) > 1:
            pending.append(at + 1)
    return seen


def flushed_sums(kernel, probe):
    """The counter of each sum's first register, by where an exit's probe adds it."""
    copies, sums = {}, {}
    for each in probe:
        if each.opcode == "MOV":
            copies[each.operands[0]] = each.operands[1]
        elif each.opcode == "REDG":
            offset = re.search(r"\+(0x\w+)", each.operands[0])
            counter = kernel.view["counters"][int(offset[1], 16) // 8 if offset else 0]
            sums[copies.get(each.operands[1], each.operands[1])] = counter
    return sums


def counted(probe, sums):
    amounts, voted = Counter(), None
    for each in probe[:-2]:
        if each.opcode == "VOTEU":
            voted = f"@{each.operands[-1]}".replace("@PT", "")
        elif "IMAD.WIDE" in each.name and each.operands[0] in sums:
            guard = voted if each.opcode == "UIMAD" else each.guard
            amounts[guard, sums[each.operands[0]]] += int(each.operands[2], 16)
    return amounts


def without_added_barriers(new, old):
    for first in [WRITE_BARRIER, READ_BARRIER]:
        if (old >> first & 7, new >> first & 7) == (7, 5):
            new |= 7 << first
    return new


@each_module
def test_each_instruction_counts_what_its_text_implies(kernels, module):
    assert kernels(module)
    for kernel in kernels(module):
        names = [each.name for each in kernel.code]
        assert len(names) == len(kernel.view["increments"])
        assert list(zip(names, kernel.view["increments"])) == list(zip(names, map(increment, kernel.code)))


def test_the_corpus_has_every_kind_of_arithmetic(kernels):
    code = [each for module in MODULES for kernel in kernels(module) for each in kernel.code]
    tensor = {f"tensor_{kind}" for kind in ["fp64", "tf32", "fp16", "bf16", "fp8", "int8", "int1"]}
    assert {found[0] for found in map(increment, code) if found} == {*BY_PRECISION, *tensor}
    names = " ".join({each.name for each in code})
    products = ["HMMA.SP", "IMMA.SP", "HGMMA.SP", "IGMMA.SP", "QGMMA.SP", "BMMA", "BGMMA"]
    for part in [*products, "HADD2.F32", "HFMA2.MMA", "MIN.F16x8", "BRX", "USETMAXREG", "CCTL.IVALL"]:
        assert part in names


@each_module
def test_the_survey_finds_every_written_uniform_register(kernels, module):
    assert kernels(module)
    for kernel in kernels(module):
        pairs = {register // 2 for each in kernel.code for register in uniform_registers_written(each)}
        assert pairs
        assert not {pair for pair in pairs if not kernel.view["written_uniform_pairs"] >> pair & 1}


def test_only_these_kernels_have_no_copy(kernels):
    left = {
        kernel.name: kernel.view.get("refusal")
        for module in [*MODULES, "pointers"]
        for kernel in kernels(module)
        if not kernel.copy
    }
    assert left == {
        "no_arithmetic": None,
        "half_moves": None,
        "other_atomics": None,
        "allocates": "calls malloc",
        "calls_by_pointer": "calls a function by pointer, or one that was compiled apart",
        "too_many_kinds": "has too many kinds of arithmetic",
    }


def test_other_architectures_and_unlinked_code_are_refused(tmp_path):
    foreign = list(CORPUS.glob("foreign.*.cubin"))
    assert len(foreign) >= 4
    for cubin in foreign:
        assert probe(cubin, tmp_path) == {"calls_by_pointer": {"refusal": "is not compiled for sm_90"}}
    assert probe(CORPUS / "unlinked.cubin", tmp_path)["calls_by_pointer"]["refusal"] == "is not linked"


def test_the_corpus_has_each_form_of_sums(kernels):
    views = {kernel.name: kernel.view for kernel in kernels("crowded") + kernels("arithmetic")}
    forms = {
        name: (views[name]["takes_registers"], "asked_fp32" in views[name]["counters"])
        for name in ["floats", "thread_sums", "precision_sums"]
    }
    assert forms == {"floats": (False, False), "thread_sums": (True, False), "precision_sums": (False, True)}


@each_module
def test_the_code_changes_only_at_sites_and_in_flags(copied):
    for kernel in copied:
        sites = probes(kernel)
        assert 0 in sites
        for at, (old, new) in enumerate(zip(kernel.code, kernel.copy)):
            if at not in sites:
                expected = old.bits & ~REUSE_FLAGS if at + 1 in sites else old.bits
                assert without_added_barriers(new.bits, old.bits) == expected, (kernel.name, at)


@each_module
def test_a_probe_ends_with_the_moved_instruction_and_a_jump_back(copied):
    for kernel in copied:
        for at, (*_, moved, back) in probes(kernel).items():
            old, jump = kernel.code[at], kernel.copy[at]
            waits_for_probe = (old.opcode == "EXIT") << WAITS
            assert without_added_barriers(moved.bits, old.bits) == old.bits & ~REUSE_FLAGS | waits_for_probe
            assert (back.name, back.guard, back.targets) == ("BRA", "", [at + 1])
            assert (jump.name, jump.guard, jump.bits >> WAITS & 63) == ("BRA", "", old.bits >> WAITS & 63)


@each_module
def test_each_block_adds_its_own_arithmetic_to_the_right_sums(copied):
    for kernel in copied:
        sites = probes(kernel)
        sums, *others = (flushed_sums(kernel, sites[at]) for at in sites if kernel.code[at].opcode == "EXIT")
        assert list(sums.values()) == kernel.view["counters"]
        assert all(other == sums for other in others)
        merged = BY_PRECISION if any(counter.startswith("asked") for counter in sums.values()) else {}
        for block in blocks(kernel.code):
            expected, added = Counter(), Counter()
            for at in block:
                added += counted(sites.get(at, []), sums)
                if found := increment(kernel.code[at]):
                    counter, operations = merged.get(found[0], (found[0], 1))
                    expected[kernel.code[at].guard, counter] += found[1] * operations
            assert added == expected, (kernel.name, block)


@each_module
def test_every_exit_after_arithmetic_adds_the_sums_to_the_last_argument(copied):
    for kernel in copied:
        sites = probes(kernel)
        after = reachable(kernel.code, [at for at, each in enumerate(kernel.code) if increment(each)])
        exits = {at for at in after if kernel.code[at].opcode == "EXIT"}
        assert exits
        assert exits <= set(sites), kernel.name
        pointer = f"c[0x0][{0x210 + (kernel.view['argument_bytes'] + 7) // 8 * 8:#x}]"
        for at in exits:
            assert [each.operands[1] for each in sites[at] if each.name == "LDC.64"] == [pointer]
            assert {each.guard for each in sites[at] if each.opcode == "REDG"} == {kernel.code[at].guard}


@each_module
def test_probes_write_none_of_the_kernels_uniform_registers(copied):
    for kernel in copied:
        own = {register for each in kernel.code for register in uniform_registers_written(each)}
        added = [each for probe in probes(kernel).values() for each in probe[:-2]]
        written = {register for each in added for register in uniform_registers_written(each)}
        assert bool(written) != kernel.view["takes_registers"]
        assert not own & written, kernel.name
