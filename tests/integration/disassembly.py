"""Reads nvdisasm's listing of a kernel and of its probes, with none of the patcher's own decoding."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLS = os.pathsep.join([os.environ["PATH"], str(ROOT / ".tools/cuobjdump/bin")])
NVDISASM = shutil.which("nvdisasm", path=TOOLS)
BUILD = Path(os.environ.get("FLOPSTAT_BUILD", ROOT / "build")).resolve()
CORPUS = BUILD / "tests/sass"
SCALARS = ["FADD", "FMUL", "FFMA", "DADD", "DMUL", "DFMA", "FADD2", "FMUL2", "FFMA2", "FHADD", "FHFMA"]
JUMPS = ["BRA", "BRX", "BRXU", "CALL", "RET", "EXIT"]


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


def probe(cubin, folder, *options):
    return json.loads(subprocess.check_output([BUILD / "bin/probe_cubin", cubin, folder, *options]))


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


def product_increment(instruction):
    name, opcode = instruction.name, instruction.opcode
    shape = re.search(r"\.(\d+)x(\d+)x(\d+)", name) or re.search(r"\.(16|8)(8)(\d+)", name)
    m, n, k = map(int, shape.groups())
    floats = "tf32" if ".TF32" in name else "bf16" if ".BF16" in name else "fp16"
    integers = "int4" if re.search(r"\.[SU]4", name) else "int8"
    kind = {"H": floats, "I": integers, "B": "int1", "D": "fp64", "Q": "fp8", "O": "fp4"}[opcode[0]]
    if opcode == "QMMA" and re.search("E2M|E3M", name):
        return ["tensor_fp8", 0]
    return [f"tensor_{kind}", 2 * m * n * k // (128 if opcode.endswith("GMMA") else 32)]


def increment(instruction):
    """The counter and the amount for each thread that an instruction's text implies."""
    name, opcode = instruction.name, instruction.opcode
    if opcode in SCALARS:
        return [opcode.replace("FH", "F").lower(), 1]
    if opcode in ["HADD2", "HMUL2", "HFMA2"]:
        only_moves = name == "HADD2.F32" or "RZ" in instruction.operands[1]
        return None if only_moves else [opcode[:-1].lower(), 1]
    if opcode.endswith("MMA") and ".STEP" not in name:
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
        elif each.opcode in ["RED", "REDG"]:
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
