"""Line tables, against what nvdisasm reads in the cubins of tests/sass/corpus that have them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from disassembly import NVDISASM, ROOT

pytestmark = pytest.mark.skipif(not NVDISASM, reason="needs nvdisasm")
CORPUS = Path(os.environ.get("FLOPSTAT_BUILD", ROOT / "build")).resolve() / "tests/sass"


@pytest.fixture
def views(workspace):
    def read(cubin):
        return json.loads(subprocess.check_output([workspace.bin / "probe_cubin", cubin, workspace.folder]))

    return read


def listed_frames(cubin):
    """For each function's instructions, the file and line and then those of the callers.

    nvdisasm speaks only where the innermost line changes, so elsewhere the callers are not known.
    A function that it begins without a line has none.
    """
    listing = subprocess.run(
        [NVDISASM, "-c", "-gi", cubin], capture_output=True, text=True, check=True
    ).stdout
    parts = re.split(r"^//-+ \.text\.(\S+)\s+-+$", listing, flags=re.M)
    functions = {}
    for name, section in zip(parts[1::2], parts[2::2]):
        functions[name], frames, named = [], [], []
        for line in section.splitlines():
            if places := re.findall(r'(?:## File|inlined at) "(.*?)", line (\d+)', line):
                named.append([[path, int(number)] for path, number in places])
            elif line.startswith("$"):
                frames = []
            elif re.match(r"\s+/\*\w+\*/", line):
                frames, named = innermost_chain(named) or frames[:1], []
                functions[name].append(frames)
    return functions


def innermost_chain(named):
    """Each of the last lines before an instruction names a place and its caller, from the inside out."""
    chain = []
    for place, *caller in named:
        chain = [*chain, *caller] if chain and chain[-1] == place else [place, *caller]
    return chain


@pytest.mark.parametrize("name", sorted(cubin.name for cubin in CORPUS.glob("*line*.cubin")))
def test_each_instruction_has_the_lines_that_nvdisasm_gives(views, name):
    listed, read = listed_frames(CORPUS / name), views(CORPUS / name)
    assert read
    for kernel, view in read.items():
        assert view["lines"][0]
        for at, (frames, known) in enumerate(zip(view["lines"], listed[kernel], strict=True)):
            assert frames[: len(known) or None] == known, (kernel, at)


def test_code_without_a_table_has_no_lines(views):
    floats = views(CORPUS / "arithmetic.90a.cubin")["floats"]
    assert (floats["lines"], "blocks" in floats, "copy" in floats) == ([], False, True)


def credited(view):
    """The text of each line that has arithmetic, with its counter."""
    return {
        (Path(path).read_text().splitlines()[line - 1].strip() if line else None, counter)
        for block in view["blocks"]
        for path, line, counter, _ in block
    }


def test_the_toolkits_code_is_credited_to_the_line_that_calls_it(views):
    read = views(CORPUS / "inlined_lines_90a.cubin")
    assert credited(read["fragments"]) == {("wmma::mma_sync(sum, left, right, sum);", "tensor_fp16")}
    assert credited(read["toolkit_functions"]) == {
        ("pairs[threadIdx.x] = __hfma2(pairs[0], pairs[1], pairs[threadIdx.x]);", "hfma"),
        ("atomicAdd(out, 1.0F);", "atomic_fp32"),
    }


def test_the_users_inlined_function_keeps_its_arithmetic(views):
    lines = credited(views(CORPUS / "inlined_lines_90a.cubin")["own_functions"])
    assert {text for text, counter in lines if counter == "fmul"} == {
        "__device__ float squared(float value) { return value * value; }"
    }


def test_a_divisions_slow_path_is_not_credited_to_the_closing_brace(views):
    assert {text for text, _ in credited(views(CORPUS / "inlined_lines_90a.cubin")["divides"])} == {
        "const float ratio = out[threadIdx.x] / out[0];",
        "out[threadIdx.x] = __fmul_rn(ratio, 3.0F);",
        None,
    }


def test_tritons_products_are_on_their_dot_lines(workspace, views):
    pytest.importorskip("triton")
    program, cache = ROOT / "tests/gpu/triton_lines.py", {"TRITON_CACHE_DIR": workspace.folder}
    said = workspace.run(sys.executable, program, "attend.cubin", env=cache, timeout=120).said
    blocks = views(workspace.folder / "attend.cubin")["attend"]["blocks"]
    (loop,) = (block for block in blocks if any(term[2] == "tensor_bf16" for term in block))
    amounts = {f"{Path(path).name}:{line}": each for path, line, kind, each in loop if kind == "tensor_bf16"}
    scale = sum(said.values()) / sum(amounts.values())
    assert {line: each * scale for line, each in amounts.items()} == said
