"""Installs the packages that scripts/packages made. FLOPSTAT_PACKAGES names their folder."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

PACKAGES = os.environ.get("FLOPSTAT_PACKAGES")


@dataclass
class Installation:
    commands: Path  # what goes on the PATH
    prefix: Path  # holds the native bin/ and lib/
    env: dict = field(default_factory=dict)


def call(*command, env=None):
    subprocess.run(command, env=os.environ | (env or {}), check=True)


@pytest.fixture(autouse=True)
def _needs_packages():
    if not PACKAGES:
        pytest.skip("scripts/packages --test runs these")


def package(pattern):
    (found,) = Path(PACKAGES).resolve().glob(pattern)
    return found


def pip_install(python, *options, env=None):
    call(python, "-m", "pip", "install", "--no-index", *options, package("flopstat-*.whl"), env=env)


def in_venv(folder):
    call(sys.executable, "-m", "venv", folder)
    pip_install(folder / "bin" / "python")
    (prefix,) = folder.glob("lib/python*/site-packages/flopstat")
    return Installation(folder / "bin", prefix)


def for_user(folder):
    env = {"PYTHONUSERBASE": str(folder)}
    pip_install(sys.executable, "--user", "--ignore-installed", env=env | {"PIP_BREAK_SYSTEM_PACKAGES": "1"})
    (prefix,) = folder.glob("lib/python*/site-packages/flopstat")
    return Installation(folder / "bin", prefix, env)


def in_target(folder):
    pip_install(sys.executable, "--target", folder)
    return Installation(folder / "bin", folder / "flopstat", {"PYTHONPATH": str(folder)})


def unpacked_and_moved(folder):
    call("tar", "-xf", package("flopstat-*.tar.gz"), "-C", folder)
    (unpacked,) = folder.iterdir()
    prefix = unpacked.rename(folder / "moved here")
    return Installation(prefix / "bin", prefix)


def by_dpkg(folder):
    """Into a root of its own, so the machine is left as it was. Configuring would only run ldconfig."""
    database = folder / "var" / "lib" / "dpkg"
    database.mkdir(parents=True)
    options = [f"--root={folder}", f"--log={database}/log", "--force-not-root", "--force-bad-path"]
    call("dpkg", *options, "--unpack", package("flopstat_*.deb"))
    return Installation(folder / "usr" / "bin", folder / "usr")


def by_conda(folder):
    """Without its dependencies, which are all CUPTI's."""
    conda = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])))
    call(
        conda,
        "create",
        "--yes",
        "--quiet",
        "--offline",
        "--prefix",
        folder / "env",
        package("flopstat-*.conda"),
    )
    return Installation(folder / "env" / "bin", folder / "env")


WHEEL_WAYS = {"venv": in_venv, "user": for_user, "target": in_target}
WAYS = WHEEL_WAYS | {"tarball": unpacked_and_moved, "deb": by_dpkg, "conda": by_conda}


@pytest.fixture(scope="session")
def installations():
    return {}


@pytest.fixture
def install(workspace, installations, tmp_path_factory, monkeypatch):
    """Makes the workspace's flopstat an installed one, found on the PATH."""

    def use(way):
        if way not in installations:
            folder = tmp_path_factory.mktemp(way) / "with a space"
            folder.mkdir()
            installations[way] = WAYS[way](folder)
        installation = installations[way]
        workspace.flopstat = installation.commands / "flopstat"
        workspace.env |= installation.env | {"PATH": f"{installation.commands}:/usr/bin:/bin"}
        for name, value in installation.env.items():
            monkeypatch.setenv(name, value)  # for workspace.report
        return installation

    return use


@pytest.fixture(params=WAYS)
def installed(request, install):
    return install(request.param)


@pytest.fixture(params=WHEEL_WAYS)
def installed_wheel(request, install):
    return install(request.param)


@pytest.fixture(name="package")
def package_fixture():
    return package
