"""The decoder and the patcher, against what nvdisasm reads in tests/sass/corpus and in its probed copies."""

import fcntl
import functools
import os
import pickle
import re
from collections import Counter

import pytest
from disassembly import (
    CORPUS,
    NVDISASM,
    Kernel,
    blocks,
    counted,
    disassemble,
    flushed_sums,
    increment,
    parse,
    probe,
    probes,
    reachable,
    uniform_registers_written,
)

pytestmark = pytest.mark.skipif(not NVDISASM, reason="needs nvdisasm")

# Each is named by its source and its architecture. With "+all", copies also count what is not a FLOP.
MODULES = sorted(cubin.stem for cubin in CORPUS.glob("*.*.cubin") if not cubin.stem.startswith("pointers"))
MODULES += ["arithmetic.90a+all", "control.90a+all"]
HOPPER = [module for module in MODULES if module.endswith((".90", ".90a"))]
each_module = pytest.mark.parametrize("module", MODULES)

REUSE_FLAGS = 15 << 122
WRITE_BARRIER, READ_BARRIER, WAITS = 110, 113, 116  # their first bits
# As an H100's counters took them, in kernels with one of each.
OTHERS = {
    "integer": """FLO I2I I2IP IABS IADD3 IDP IMAD IMMA ISETP LEA LOP3 POPC SGXT SHF VIADD VIADDMNMX VIMNMX
    VIMNMX3""",
    "special": "BREV F2F F2I FCHK FLO FRND I2F MUFU POPC",
}
# All that a probe may hold, whatever the architecture.
PROBE_TEXTS = [
    r"UMOV UR\d+, 0x0",
    r"VOTEU.ANY UR\d+, UPT, !?P[T\d]",
    r"(UPOPC|UFLO.U32) (UR\d+), \2",
    r"UIMAD.WIDE.U32 (UR\d+), UR\d+, 0x\w+, \1",
    r"UIADD3 (UR\d+), (UPT, UPT, )?\1, -0x1, URZ",
    r"ULOP3.LUT (UR\d+), \1, UR\d+, URZ, 0xc0, !UPT",
    r"S2R R\d+, SR_(LANEID|VIRTUALSMID)",
    r"LDC.64 R\d+, c\[0x0\]\[0x\w+\]",
    r"MOV R\d+, (UR\d+|0x[01])",
    r"LOP3.LUT (R\d+), \1, 0xf, RZ, 0xc0, !PT",
    r"IMAD.WIDE.U32 (R\d+), R\d+, 0x\w+, \1",
    r"ISETP.NE.U32.AND P[01], PT, R0, UR\d+, PT",
    r"EXIT (P[01])?",
    r"REDG?.E.ADD.64.STRONG.GPU \[R\d+(.64\+URZ)?(\+0x\w+)?\], R\d+",
]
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


def architecture_of(module):
    return int(re.search(r"\.(\d+)a?(\+all)?$", module)[1])


def load(module, folder):
    name, *options = module.split("+")
    cubin = CORPUS / f"{name}.cubin"
    listings = disassemble(cubin)
    found = [
        Kernel(name, view, parse(listings[name])) for name, view in probe(cubin, folder, *options).items()
    ]
    for kernel in found:
        if "copy" in kernel.view:
            kernel.copy = parse(disassemble(kernel.view["copy"])[kernel.name + "_flopstat_probed"])
    return found


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    """Disassembling takes most of the time, so the processes of a parallel run share what they have read."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    @functools.cache
    def read(module):
        with (shared / f"{module}.pickle").open("a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if file.seek(0, os.SEEK_END) == 0:
                pickle.dump(load(module, tmp_path_factory.mktemp("copies")), file)
            file.seek(0)
            return pickle.load(file)

    return read


@pytest.fixture
def copied(kernels, module):
    found = [kernel for kernel in kernels(module) if kernel.copy]
    assert found
    return found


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
    code = [each for module in HOPPER for kernel in kernels(module) for each in kernel.code]
    tensor = {f"tensor_{kind}" for kind in ["fp64", "tf32", "fp16", "bf16", "fp8", "int8", "int1"]}
    assert {found[0] for found in map(increment, code) if found} == {*BY_PRECISION, *tensor}
    names = " ".join({each.name for each in code})
    products = ["HMMA.SP", "IMMA.SP", "HGMMA.SP", "IGMMA.SP", "QGMMA.SP", "BMMA", "BGMMA"]
    for part in [*products, "HADD2.F32", "HFMA2.MMA", "MIN.F16x8", "BRX", "USETMAXREG", "CCTL.IVALL"]:
        assert part in names


@pytest.mark.parametrize(
    ("module", "parts"),
    [
        ("warp_products.75", ["HMMA.1688", "IMMA.8832.S4", "BMMA", "HMMA.884"]),
        ("warp_products.80", ["DMMA.884", "IMMA.SP.168128.S4", "HMMA.SP"]),
        ("warp_products.89", ["QMMA.16832", "QMMA.SP"]),
        ("warp_products.120a", ["QMMA.SF", "OMMA.SF", "QMMA.SP"]),
        ("arithmetic.80", ["RED.E.ADD.F32", "ATOMG.E.ADD.F64", "ATOM.E.ADD.F16x2", "HFMA2.MMA"]),
        ("arithmetic.100a", ["FADD2", "FMUL2", "FFMA2", "FHADD", "FHFMA"]),
    ],
)
def test_and_what_only_other_architectures_have(kernels, module, parts):
    if architecture_of(module) >= 100 and module not in MODULES:
        pytest.skip("this toolkit is older than the architecture")
    names = " ".join({each.name for kernel in kernels(module) for each in kernel.code})
    assert [part for part in parts if part not in names] == []


@each_module
def test_the_survey_finds_every_written_uniform_register_and_constant_bank(copied):
    for kernel in copied:
        written = {register for each in kernel.code for register in uniform_registers_written(each)}
        assert all(kernel.view["written_uniform_pairs"] >> each // 2 & 1 for each in written if each < 64)
        operands = " ".join(operand for each in kernel.code for operand in each.operands)
        banks = {int(bank, 16) for bank in re.findall(r"\bc\[(0x\w+)\]", operands)}
        assert kernel.view["constant_banks"] == sum(1 << bank for bank in banks) > 0


def test_only_these_kernels_have_no_copy(kernels):
    left = {
        kernel.name: kernel.view.get("refusal")
        for module in [*HOPPER, "pointers.90a"]
        for kernel in kernels(module)
        if not kernel.copy
    }
    assert left == {
        "no_arithmetic": None,
        "half_moves": None,
        "other_atomics": None,
        "allocates": "calls malloc",
        "points_to_a_constant": "takes the address of a __constant__ variable",
        "calls_by_pointer": "calls a function by pointer",
        "too_many_kinds": "has too many kinds of arithmetic",
    }


@pytest.mark.parametrize("module", sorted(set(MODULES) - set(HOPPER)))
def test_and_these_in_the_other_modules(kernels, module):
    refused = {kernel.name: kernel.view["refusal"] for kernel in kernels(module) if "refusal" in kernel.view}
    expected = {"allocates": "calls malloc", "padded_products": "has an unknown form of arithmetic"}
    expected |= {"points_to_a_constant": "takes the address of a __constant__ variable"}
    expected |= {"prints": "calls vprintf"} if architecture_of(module) != 90 else {}
    expected |= {"volta_products": "has the unknown instruction 54"} if architecture_of(module) == 75 else {}
    assert refused == {
        kernel.name: expected[kernel.name] for kernel in kernels(module) if kernel.name in expected
    }


def test_the_corpus_has_every_generation():
    assert {architecture_of(module) for module in MODULES} >= {75, 80, 86, 87, 89, 90}


def test_unlinked_code_and_unknown_architectures_are_refused(tmp_path):
    assert probe(CORPUS / "unlinked.cubin", tmp_path)["calls_by_pointer"]["refusal"] == "is not linked"
    image = bytearray((CORPUS / "pointers.90a.cubin").read_bytes())
    image[image.index(90, 48)] = 107  # among the header's flags
    (tmp_path / "later.cubin").write_bytes(image)
    refusal = probe(tmp_path / "later.cubin", tmp_path)["calls_by_pointer"]["refusal"]
    assert refusal == "is compiled for sm_107, which has no table"


def test_the_corpus_has_each_form_of_sums(kernels):
    views = {kernel.name: kernel.view for kernel in kernels("crowded.90a") + kernels("arithmetic.90a")}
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
def test_probes_read_the_same_on_every_architecture(copied):
    added = [each for kernel in copied for probe in probes(kernel).values() for each in probe[:-2]]
    texts = {f"{each.name} {', '.join(each.operands)}" for each in added}
    assert len(texts) > 10
    assert [text for text in texts if not any(re.fullmatch(known, text) for known in PROBE_TEXTS)] == []


@each_module
def test_each_block_adds_its_own_arithmetic_to_the_right_sums(copied, module):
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
                for counter, opcodes in OTHERS.items():
                    if module.endswith("+all") and kernel.code[at].opcode in opcodes.split():
                        expected[kernel.code[at].guard, counter] += 1
            assert added == expected, (kernel.name, block)


@each_module
def test_every_exit_after_arithmetic_adds_the_sums_to_the_last_argument(copied, module):
    architecture = architecture_of(module)
    start = 0x160 if architecture < 90 else 0x210 if architecture == 90 else 0x380
    for kernel in copied:
        sites = probes(kernel)
        after = reachable(kernel.code, [at for at in sites if at > 0 and kernel.code[at].opcode != "EXIT"])
        exits = {at for at in after if kernel.code[at].opcode == "EXIT"}
        assert exits
        assert exits <= set(sites), kernel.name
        pointer = f"c[0x0][{start + (kernel.view['argument_bytes'] + 7) // 8 * 8:#x}]"
        for at in exits:
            assert [each.operands[1] for each in sites[at] if each.name == "LDC.64"] == [pointer]
            assert {each.guard for each in sites[at] if each.opcode in ["RED", "REDG"]} == {
                kernel.code[at].guard
            }


@each_module
def test_probes_write_none_of_the_kernels_uniform_registers(copied):
    for kernel in copied:
        own = {register for each in kernel.code for register in uniform_registers_written(each)}
        added = [each for probe in probes(kernel).values() for each in probe[:-2]]
        written = {register for each in added for register in uniform_registers_written(each)}
        assert bool(written) != kernel.view["takes_registers"]
        assert not own & written, kernel.name
