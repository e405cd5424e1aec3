"""How much longer a program takes under flopstat if all that it does is launch one kernel once.

Needs a GPU. The first run, which measures peaks and checks probes, is left out.
"""

import statistics
import tempfile
from pathlib import Path

from runner import Command, Profilers, argument_parser, run


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--counters", nargs="+", choices=["auto", "off"], default=["off", "auto"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        profilers = Profilers(options.build, Path(scratch))
        command: Command = [profilers.program("small_kernels"), "1"]
        for counters in options.counters:
            profilers.flopstat(command, "--counters", counters)
            rounds = [
                (run(command).seconds, profilers.flopstat(command, "--counters", counters).seconds)
                for _ in range(options.rounds)
            ]
            before, after = map(statistics.median, zip(*rounds))
            totals = profilers.totals()
            print(
                f"--counters {counters:<4}  {before:.2f} s -> {after:.2f} s  ({after - before:+.2f} s), "
                f"{totals['counted_fraction']:.0%} counted by {totals['source']}"
            )


if __name__ == "__main__":
    main()
