"""What scripts/demo asks CMake for, with stand-ins for CMake, nvidia-smi and what would be built."""

import shutil

import pytest


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("gpus", "architectures", "targets", "command"),
    [
        ("exit 9", "75-virtual", "flopstat", "report"),
        ("echo 8.9", "89-real", "flopstat flopstat_inject demo", "run"),
        ("printf '9.0\\n12.0\\n9.0\\n'", "120a-real;90a-real", "flopstat flopstat_inject demo", "run"),
    ],
)
def test_it_builds_only_for_the_gpus_that_are_there(workspace, gpus, architectures, targets, command):
    folder = workspace.folder
    shutil.copytree(workspace.data.parents[1] / "scripts", folder / "scripts")
    write_script(folder / "tools" / "nvidia-smi", gpus)
    write_script(folder / "tools" / "cmake", 'echo "$@"')
    write_script(folder / "tools" / "nvcc", "echo release 13.0")
    write_script(folder / "tools" / "dpkg-query", "echo installed")
    write_script(folder / "build-demo" / "bin" / "flopstat", 'echo "ran $1"')
    env = {"PATH": f"{folder}/tools:/usr/bin:/bin", "CUDACXX": folder / "tools" / "nvcc"}
    run = workspace.run(folder / "scripts" / "demo", env=env)
    configured, built = run.stderr.splitlines()
    assert configured.endswith(f"-DFLOPSTAT_QUICK_BUILD=ON -DCMAKE_CUDA_ARCHITECTURES={architectures}")
    assert built.endswith(f"--target {targets}")
    assert run.stdout.endswith(f"ran {command}\n")
