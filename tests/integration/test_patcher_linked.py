"""Probed copies of kernels that were compiled with -rdc, against what nvdisasm reads in them."""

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
    uniform_registers_written,
)

pytestmark = pytest.mark.skipif(not NVDISASM, reason="needs nvdisasm")

HALVES_OF_THE_ADDRESS = {"lo": "0x34567800", "hi": "0x7f12"}


def plain(name):
    """nvdisasm numbers local functions of one name."""
    return re.sub(r"(__\d+|_flopstat_probed)$", "", name.strip("`()"))


def functions_in(cubin):
    return {plain(name): parse(listing) for name, listing in disassemble(cubin).items()}


def call_tree(functions, kernel):
    tree = [kernel]
    for name in tree:
        called = (plain(each.operands[0]) for each in functions[name] if each.opcode == "CALL")
        tree += sorted({each for each in called if each in functions} - set(tree))
    return tree


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    """Each probed kernel's functions, with their copies. The kernel comes first."""
    cubin = CORPUS / "linked_90a.cubin"
    originals = functions_in(cubin)
    found = {}
    for kernel, view in probe(cubin, tmp_path_factory.mktemp("copies")).items():
        assert ("refusal" in view) == (kernel == "passes_a_constant")
        if "copy" in view:
            copies = functions_in(view["copy"])
            names = call_tree(originals, kernel)
            found[kernel] = [Kernel(name, view, originals[name], copies.pop(name)) for name in names]
            assert copies == {}
    return found


def test_a_copy_has_all_that_its_kernel_calls(trees):
    sizes = {kernel: len(tree) for kernel, tree in trees.items()}
    assert (len(sizes), sizes["calls_nothing"], sizes["calls_a_loop"], sizes["divides"]) == (12, 1, 3, 4)
    assert "neither_counts" not in sizes


def test_each_function_adds_to_the_sums_that_every_exit_hands_in(trees):
    for tree in trees.values():
        exits = [
            flushed_sums(function, probes(function)[at])
            for function in tree
            for at, each in enumerate(function.code)
            if each.opcode == "EXIT"
        ]
        assert list(exits[0].values()) == tree[0].view["counters"]
        assert all(each == exits[0] for each in exits)
        for function in tree:
            sites = probes(function)
            for block in blocks(function.code):
                expected = Counter()
                for each in map(function.code.__getitem__, block):
                    if found := increment(each):
                        expected[each.guard, found[0]] += found[1]
                assert sum((counted(sites.get(at, []), exits[0]) for at in block), Counter()) == expected


def test_only_the_kernel_clears_the_sums(trees):
    for kernel, tree in trees.items():
        added = {each.name: [one for site in probes(each).values() for one in site[:-2]] for each in tree}
        assert [name for name, code in added.items() if any(one.name == "UMOV" for one in code)] == [kernel]
        own = {one for function in tree for each in function.code for one in uniform_registers_written(each)}
        assert not own & {
            one for code in added.values() for each in code for one in uniform_registers_written(each)
        }


def test_addresses_stay_in_place_and_variables_are_the_originals(trees):
    shared = set()
    for function in (function for tree in trees.values() for function in tree):
        for old, new in zip(function.code, function.copy):
            if old.opcode == "CALL":
                assert plain(new.operands[0]) == plain(old.operands[0])
            elif half := re.match(r"32@(lo|hi)\(+([\w$]+)", old.operands[-1]):
                assert (new.name, new.operands[0]) == (old.name, old.operands[0])
                if new.operands[-1] == HALVES_OF_THE_ADDRESS[half[1]]:
                    shared.add(re.sub("__nv_static.*_", "", half[2]))
                else:
                    assert re.match(rf"32@{half[1]}\(+{re.escape(half[2])}", new.operands[-1])
                    assert half[2] == function.name or half[2].startswith(("$str", "__cudart", "__unnamed"))
    assert shared == {"offset", "pointer", "managed_factor", "own"}


def test_a_callees_arithmetic_is_on_its_own_lines(trees):
    terms = [term for block in trees["calls_a_loop"][0].view["blocks"] for term in block]
    files = {(path.rpartition("/")[2], counter) for path, _line, counter, _amount in terms}
    assert {("linked.cu", "dadd"), ("linked_functions.cu", "dfma"), ("", "dfma")} <= files


def test_other_architectures_get_only_kernels_that_call_nothing(tmp_path):
    refusals = {
        name: view.get("refusal") for name, view in probe(CORPUS / "linked_80.cubin", tmp_path).items()
    }
    assert refusals.pop("calls_nothing") is None
    assert set(refusals.values()) == {"calls a function that was compiled apart"}
