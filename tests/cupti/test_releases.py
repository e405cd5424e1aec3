"""flopstat against real releases of CUPTI, with no GPU. scripts/check-cupti fetches them and runs this."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FLOPSTAT_BUILD", ROOT / "build")).resolve()
# Oldest first.
RELEASES = [Path(folder) for folder in os.environ.get("FLOPSTAT_OTHER_CUPTIS", "").split(":") if folder]
COUNTING = [folder for folder in RELEASES if (folder.parent / "include" / "cupti_range_profiler.h").exists()]
pytestmark = pytest.mark.skipif(not COUNTING, reason="run scripts/check-cupti")


class Sizes(NamedTuple):
    sent: int
    in_header: int
    room: int


def block_sizes(release: Path, folder: Path) -> dict[str, Sizes]:
    compiler = os.environ.get("CUDACXX", "nvcc")
    options = ["-std=c++20", "-w", f"-I{release.parent / 'include'}", f"-I{ROOT / 'injection'}"]
    source = Path(__file__).with_name("block_sizes.cpp")
    subprocess.run([compiler, *options, "-cudart=none", source, "-o", folder / "sizes"], check=True)
    lines = subprocess.check_output(folder / "sizes", text=True).splitlines()
    return {name: Sizes(*map(int, sizes)) for name, *sizes in map(str.split, lines)}


def test_a_build_with_any_release_suits_every_other(tmp_path: Path) -> None:
    builds = [block_sizes(release, tmp_path) for release in COUNTING]
    assert len(builds[0]) > 20
    for name, oldest in builds[0].items():
        assert {build[name].sent for build in builds} == {oldest.in_header}, name
        assert max(build[name].in_header for build in builds) <= oldest.room, name


@pytest.mark.parametrize("release", COUNTING, ids=[folder.parents[2].name for folder in COUNTING])
def test_every_chip_that_it_knows_is_counted(release: Path) -> None:
    (library,) = release.glob("libcupti.so.*")
    variables = os.environ | {"FLOPSTAT_CUPTI": str(library)}
    run = subprocess.run([BUILD / "bin" / "cupti_tests"], env=variables, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "OK ] RealCupti/ChipTable.EachPassIsOnePass/GA100" in run.stdout
