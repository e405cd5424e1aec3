"""What holds for every package, however it was installed."""

import os
import re
import subprocess

import pytest

LAUNCH = "launch ffma=1000 times=30"
GLIBC = ("libc.so", "libm.so", "libdl.so", "libpthread.so", "librt.so", "ld-linux")


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture
def version(workspace):
    project = (workspace.data.parents[1] / "CMakeLists.txt").read_text()
    return re.search(r"project\(flopstat VERSION (\S+)", project)[1]


def test_the_command_on_the_path_profiles_a_program(installed, workspace):
    run = workspace.run("flopstat", "-o", "out", workspace.bin / "fake_program", LAUNCH)
    assert run.status == 0
    assert "Counted 100%" in run.stderr
    totals = workspace.report("out")["totals"]
    assert (totals["launches"], totals["flop"]["fp32"]) == (30, 30 * 2000)


def test_the_command_uses_its_own_library(installed, workspace):
    library = installed.prefix / "lib" / "libflopstat_inject.so"
    assert workspace.run("flopstat", "printenv", "CUDA_INJECTION64_PATH").stdout == f"{library}\n"
    assert workspace.run("flopstat", "doctor").stdout.startswith("ok   library")


def test_the_library_alone_finds_the_command_for_its_report(installed, workspace):
    env = {"CUDA_INJECTION64_PATH": installed.prefix / "lib" / "libflopstat_inject.so", "PATH": "/bin"}
    assert "Counted 100%" in workspace.run(workspace.bin / "fake_program", LAUNCH, env=env).stderr


def test_the_exporter_runs_on_the_libraries_beside_it(installed, workspace):
    run = workspace.run("flopstat", "export", workspace.data / "demo-h100")
    assert run.status == 0
    assert "\nflopstat_flops_total{" in run.stdout
    folder = installed.prefix / "lib" / "flopstat"
    loaded = output("ldd", folder / "flopstat-export")
    paths = re.findall(r"lib(?:prometheus|civetweb)\S* => (.*) \(0x", loaded)
    assert {os.path.dirname(path) for path in paths} == {str(folder)}


def test_the_dashboard_the_completion_and_the_licences_come_along(installed, workspace):
    share = installed.prefix / "share"
    assert "flopstat_flops_total" in (share / "flopstat" / "grafana-dashboard.json").read_text()
    script = 'source "$0"; complete -p flopstat'
    loaded = workspace.run("bash", "-c", script, share / "bash-completion" / "completions" / "flopstat")
    assert "-F _flopstat" in loaded.stdout
    assert len(list(installed.prefix.glob("lib/flopstat/*.copyright"))) == 2


def test_the_header_compiles(installed, workspace):
    command = ["cc", "-fsyntax-only", "-xc", "-I", installed.prefix / "include", "-"]
    assert workspace.run(*command, stdin="#include <flopstat/flopstat.h>\nflopstat_totals t;\n").status == 0


@pytest.mark.parametrize("file", ["bin/flopstat", "lib/libflopstat_inject.so"])
def test_binaries_need_only_glibc_and_have_no_run_path(installed, file):
    dynamic = output("readelf", "--dynamic", installed.prefix / file)
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)
    assert "libc.so.6" in needed
    assert [name for name in needed if not name.startswith(GLIBC)] == []
    assert not re.search("RPATH|RUNPATH", dynamic)


def test_no_binary_needs_more_than_the_oldest_system_has(install):
    newest = {"GLIBC": (2, 28), "GLIBCXX": (3, 4, 24), "CXXABI": (1, 3, 11)}
    files = [file for file in install("tarball").prefix.rglob("*") if file.is_file()]
    binaries = [file for file in files if file.read_bytes().startswith(b"\x7fELF")]
    assert len(binaries) >= 4
    for binary in binaries:
        needed = re.findall(r"Name: (GLIBC|GLIBCXX|CXXABI)_([0-9.]+)", output("readelf", "-V", binary))
        assert needed, binary
        assert [each for each in needed if tuple(map(int, each[1].split("."))) > newest[each[0]]] == [], (
            binary
        )


def test_names_give_the_version_and_the_processor(package, version):
    machine = os.uname().machine
    assert package("flopstat-*.whl").name == f"flopstat-{version}-py3-none-manylinux_2_28_{machine}.whl"
    assert package("flopstat-*.tar.gz").name == f"flopstat-{version}-linux-{machine}.tar.gz"
    architecture = output("dpkg", "--print-architecture").strip()
    assert package("flopstat_*.deb").name == f"flopstat_{version}_{architecture}.deb"


def test_the_deb_depends_on_nothing_of_nvidias_and_apt_accepts_it(package):
    plan = output("apt-get", "install", "--simulate", "--reinstall", package("flopstat_*.deb"))
    assert re.findall(r"^Inst (\S+)", plan, re.MULTILINE) == ["flopstat"]
    depends = output("dpkg-deb", "--field", package("flopstat_*.deb"), "Depends")
    assert "libc6 (>= " in depends
    assert not re.search("nvidia|cuda|cupti", depends)


def test_the_debs_files_are_roots_and_open_to_all(package):
    entries = output("dpkg-deb", "--contents", package("flopstat_*.deb")).splitlines()
    assert {tuple(entry.split()[:2]) for entry in entries} <= {
        (mode, "root/root") for mode in ("drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--", "lrwxrwxrwx")
    }
    assert any(entry.startswith("-rwx") and entry.endswith("./usr/bin/flopstat") for entry in entries)
