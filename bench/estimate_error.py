"""The estimate from pipe activity, beside the counts of another run of the same program.

Needs a Hopper or later GPU, and PyTorch.
"""

import json
import tempfile
from pathlib import Path

from runner import HERE, Command, Profilers, argument_parser, python

PROGRAMS = {
    "products": python(HERE / "products.py", "bf16:1500", "fp32:60", "fp64:80"),
    "gpt": python(HERE / "train_gpt.py", 80),
}
COUNTED_AS = {"tensor": "tensor_bf16", "tensor_fp64": "tensor_fp64", "fp32": "fp32"}


def compare(profilers: Profilers, name: str, command: Command) -> None:
    profilers.flopstat(command, "--count", "estimate")
    estimate = profilers.totals()["estimate"]
    activity = json.loads(profilers.process_file().read_text().splitlines()[1])["vitals"]["activity"]
    profilers.flopstat(command)
    totals = profilers.totals()
    pairs = {pipe: (estimate["per_second"][pipe], totals["flop"][key]) for pipe, key in COUNTED_AS.items()}
    pairs["dram"] = estimate["dram_bytes_per_second"], totals["dram_bytes"]
    print(f"{name}: {totals['counted_fraction']:.1%} counted; {activity}")
    for pipe, (rate, count) in pairs.items():
        if count:
            print(
                f"  {pipe:<12} {count:.4g} counted, estimate {rate * activity['seconds'] / count - 1:+.1%}",
                flush=True,
            )


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", nargs="*", choices=list(PROGRAMS), default=list(PROGRAMS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only:
            compare(Profilers(options.build, Path(scratch)), name, PROGRAMS[name])


if __name__ == "__main__":
    main()
