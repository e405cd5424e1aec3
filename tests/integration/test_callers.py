"""--by line: the Python line or the compiled function that launched each kernel."""

import csv
import io
import shutil

import pytest
from made_up import RECORDED
from python_scripts import HERE, PYTHONS, WITH_LINES, Script, launches_by, rows_by


@pytest.mark.parametrize("python", WITH_LINES.values(), ids=WITH_LINES)
def test_each_python_gives_its_lines(workspace, python):
    script = Script(
        workspace,
        """
        import threading
        from fake_gpu import launch, product

        def twice():
            yield launch(10, 5)  # generator
            yield [
                product(8, 8, 8) for _ in range(2)  # comprehension
            ]

        class Solver:
            def step(self):
                launch(10, 5)  # method

        for _ in range(300):
            list(twice())
            launch(10, 5)  # top
            worker = threading.Thread(target=Solver().step)
            worker.start()
            worker.join()
        """,
        name="räum 1/解.py",
    )
    script.profile(python)
    rows = rows_by(workspace, "line")
    counts = {"generator": 300, "comprehension": 600, "method": 300, "top": 300}
    assert launches_by(workspace, "line") == {script[mark]: count for mark, count in counts.items()}
    assert rows[script["comprehension"]]["useful_flop"]["fp32"] == 600 * 2 * 8**3
    method = rows[script["method"]]
    assert (method["file"], method["line"]) == (str(script.file), 13)
    assert method["function"].endswith("step")
    assert method["seconds"] == pytest.approx(300 * 10e-6)


@pytest.mark.parametrize("python", WITH_LINES.values(), ids=WITH_LINES)
def test_a_notebooks_statements_are_told_apart(workspace, python):
    """Each is compiled by itself, to the memory that the one before has just left."""
    text = """
        from fake_gpu import launch
        for cell in range(3):
            for line in range(3):
                exec(compile("\\n" * line + "launch(10, 5)", f"cell{cell}.py", "exec"))
        """
    Script(workspace, text).profile(python)
    expected = {f"cell{cell}.py:{line}": 1 for cell in range(3) for line in (1, 2, 3)}
    assert launches_by(workspace, "line") == expected


def test_the_line_is_the_users_and_not_a_packages(workspace):
    for package in ("cupy", "models"):
        Script(
            workspace, "from fake_gpu import launch\ndef run(): launch(9, 1)", f"site-packages/{package}/a.py"
        )
    text = """
        import sys
        sys.path.append("site-packages")
        import cupy.a, models.a
        cupy.a.run()  # first
        models.a.run()  # second
        """
    script = Script(workspace, text)
    script.profile()
    assert launches_by(workspace, "line") == {script["first"]: 1, script["second"]: 1}
    Script(workspace, text.replace("cupy.a.run()", ""), "bin/serve").profile()
    assert launches_by(workspace, "line") == {"a.py:2": 1}


def test_files_of_one_name_show_their_folders(workspace):
    for folder in "ab":
        Script(workspace, "from fake_gpu import launch\nlaunch(9, 1)", f"{folder}/ops.py")
    Script(workspace, "import a.ops, b.ops").profile()
    assert launches_by(workspace, "line") == {"a/ops.py:2": 1, "b/ops.py:2": 1}


def test_counted_launches_and_their_flops_are_shared_exactly(workspace):
    script = Script(
        workspace,
        """
        from fake_gpu import launch
        for _ in range(40):
            for _ in range(3):
                launch(100, 500)  # often
            launch(100, 500)  # seldom
        """,
    )
    run = script.profile(options=())
    rows = rows_by(workspace, "line")
    assert run.totals["flop"]["fp32"] == 160_000
    assert [rows[script[mark]]["flop"]["fp32"] for mark in ("often", "seldom")] == [120_000, 40_000]
    assert rows[script["often"]]["relative_error"] == run.totals["relative_error"]


def test_more_sizes_than_launch_groups_keep_their_calls_flops(workspace):
    script = Script(
        workspace,
        """
        from fake_gpu import product
        for size in range(1, 600):
            product(2 * size, 64, 64)  # wide
            product(2 * size + 1, 4, 8)  # narrow
        """,
    )
    script.profile()
    useful = {name: row["useful_flop"]["fp32"] for name, row in rows_by(workspace, "line").items()}
    sizes = range(1, 600)
    wide, narrow = sum(4 * size * 64 * 64 for size in sizes), sum((4 * size + 2) * 32 for size in sizes)
    assert useful == pytest.approx({script["wide"]: wide, script["narrow"]: narrow}, rel=1e-9)


def test_sampled_stacks_follow_a_change_of_phase(workspace, self_check):
    script = Script(
        workspace,
        """
        import time
        from fake_gpu import launch
        for _ in range(12):
            for _ in range(5000):
                launch(1, 5)  # early
            time.sleep(0.08)
        for _ in range(12):
            for _ in range(2500):
                launch(1, 5)  # late
                launch(1, 5)  # late too
            time.sleep(0.08)
        """,
    )
    script.profile(options=())
    rows = rows_by(workspace, "line")
    assert sum(row["launches"] for row in rows.values()) == 120_000
    for mark, launches in (("early", 60_000), ("late", 30_000), ("late too", 30_000)):
        row = rows[script[mark]]
        assert row["basis"] == "sampled"
        assert 0 < row["relative_error"] < 0.1
        # The stated error is two standard deviations.
        assert row["flop"]["fp32"] == pytest.approx(10 * launches, rel=2.5 * row["relative_error"])


def test_a_graphs_nodes_belong_to_the_lines_that_were_captured(workspace):
    script = Script(
        workspace,
        """
        from fake_gpu import *
        launch(10, 5)  # warm-up
        begin_capture()
        launch(10, 5)  # one
        for _ in range(2):
            launch(10, 5)  # two
        product(8, 8, 8)  # product
        graph = end_capture()
        for _ in range(50):
            replay(graph)
        """,
    )
    script.profile()
    counts = {"warm-up": 1, "one": 50, "two": 100, "product": 50}
    assert launches_by(workspace, "line") == {script[mark]: count for mark, count in counts.items()}
    assert rows_by(workspace, "line")[script["product"]]["useful_flop"]["fp32"] == 50 * 2 * 8**3


@pytest.mark.parametrize("python", WITH_LINES.values(), ids=WITH_LINES)
def test_threads_may_launch_while_python_ends(workspace, python):
    text = """
        import atexit, threading, time
        from fake_gpu import launch
        def forever(depth):
            while True:
                forever(depth - 1) if depth else launch(0.01, 1)
        launch(1, 1)
        for _ in range(3):
            threading.Thread(target=forever, args=[200], daemon=True).start()
        time.sleep(0.1)
        """
    assert Script(workspace, text).profile(python).totals["launches"] > 3


def test_compiled_code_gives_its_functions(workspace):
    workspace.profile(workspace.bin / "fake_callers", 100)
    rows = rows_by(workspace, "line")
    assert {name: row["flop"]["fp32"] for name, row in rows.items()} == {
        "solver::smooth": 300 * 2000,
        "solver::restrict_to_coarse": 100 * 2000,
        "__norms_MOD_residual": 2 * 16**3,
    }
    assert (rows["solver::smooth"]["function"], rows["solver::smooth"]["line"]) == ("solver::smooth", None)
    assert launches_by(workspace, "op") == {"plain": 400, "other": 1}
    assert launches_by(workspace, "line", "--kernel", "other") == {"__norms_MOD_residual": 1}
    assert "Try --by line" in workspace.report("out", "--by", "module")["notes"][-1]


def test_a_stripped_program_is_named_as_such(workspace):
    shutil.copy(workspace.bin / "fake_callers", workspace.folder / "app")
    assert workspace.run("strip", "app").status == 0
    workspace.profile("./app", 2)
    assert launches_by(workspace, "line") == {"(no symbols in app)": 9}


def test_rows_in_a_range_have_only_its_launches(workspace, fake):
    fake("launch times=3", "push name=a", "launch times=5", "pop")
    assert sum(launches_by(workspace, "line", "--range", "a").values()) == 5
    assert "(unknown)" not in launches_by(workspace, "line")


@pytest.mark.parametrize("grouping", ["op", "module", "line"])
def test_without_stacks_all_is_unknown(workspace, fake, grouping):
    fake("launch ffma=5 times=30", options=["--stacks", "off"])
    for folder in ("out", RECORDED):
        report = workspace.report(folder, "--by", grouping)
        (row,) = report["kernels"]
        assert (row["name"], row["flop"]) == ("(unknown)", report["totals"]["flop"])
        assert "The profile has no stacks" in report["notes"][-1]


def test_a_files_name_stays_text(workspace, formatted):
    Script(workspace, "from fake_gpu import launch\nlaunch(9, 1)", "=<b>|\x1b[2J.py").profile()
    assert "\x1b" not in formatted("out", "text", "--by", "line", "--details")
    assert "<b>|" not in formatted("out", "html", "--by", "line")
    assert "`=<b>\\|" in formatted("out", "markdown", "--by", "line")
    (row,) = csv.DictReader(io.StringIO(formatted("out", "csv", "--by", "line")))
    assert row["name"].startswith("'=<b>|")


def test_stacks_past_the_limit_are_unknown_and_not_another_lines(workspace):
    lines = "launch(1, 5)\n" * 4200
    script = Script(workspace, f"from fake_gpu import launch\n{lines}for _ in range(500): launch(1, 5)")
    script.profile(options=["--counters", "off", "--trace", "all"])
    launches = launches_by(workspace, "line")
    unknown = launches.pop("(unknown)")
    assert (len(launches), set(launches.values()), unknown) == (256, {1}, 4700 - 256)


def test_stacks_are_remembered_as_their_number_grows(workspace):
    lines = "".join(f"    kernels.launch_kernel(b'k{line // 200}', 1, 5)\n" for line in range(3000))
    script = Script(workspace, f"from fake_gpu import kernels\nfor _ in range(3):\n{lines}")
    script.profile(options=["--trace", "all"])
    assert list(launches_by(workspace, "line").values()) == [3] * 3000


@pytest.mark.skipif(shutil.which("nvcc") is None, reason="needs nvcc")
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_nvccs_own_functions_are_no_callers(workspace, level):
    """The real stubs, with a few lines in place of the runtime."""
    source = """
        __global__ void plain(float* p) { *p = 1; }
        static __global__ void local(float* p) { *p = 2; }
        template <class T> __global__ void typed(T* p) { *p = 4; }
        __attribute__((noinline)) void solve(float* p) { plain<<<1, 1>>>(p); }
        __attribute__((noinline)) void others(float* p) { local<<<1, 1>>>(p); typed<<<1, 1>>>(p); }
        int main() { solve(nullptr); others(nullptr); }
        """
    runtime = """
        #include <map>
        #include "kernels.hpp"
        static auto& names() { static std::map<const void*, const char*> all; return all; }
        extern "C" {
        void* __cudaRegisterFatBinary(void* image) { return image; }
        void __cudaRegisterFatBinaryEnd() {}
        void __cudaUnregisterFatBinary() {}
        void __cudaInitModule() {}
        void __cudaRegisterFunction(void*, const void* host, const char* name) { names()[host] = name; }
        int __cudaPushCallConfiguration() { return 0; }
        int __cudaPopCallConfiguration() { return 0; }
        int __cudaGetKernel(const void** kernel, const void* host) { *kernel = host; return 0; }
        int cudaLaunchKernel(const void* host) { launch_kernel(names()[host], 1, 1); return 0; }
        int __cudaLaunchKernel(const void* host) { return cudaLaunchKernel(host); }
        }
        """
    (workspace.folder / "app.cu").write_text(source)
    (workspace.folder / "runtime.cpp").write_text(runtime)
    fakes = workspace.bin.parent / "tests" / "fake"
    flags = [
        level,
        "-Xcompiler=-fno-optimize-sibling-calls",
        "--cudart=none",
        "--cudadevrt=none",
        f"-I{HERE.parent}/fake_cuda",
    ]
    link = [f"-L{fakes}", "-ltorch_kernels", f"-Xlinker=-rpath,{fakes},--allow-shlib-undefined"]
    assert workspace.run("nvcc", *flags, "app.cu", "runtime.cpp", *link, "-o", "app", timeout=120).status == 0
    workspace.profile("./app")
    assert launches_by(workspace, "line") == {"solve": 1, "others": 2}


def test_a_sync_names_the_line_that_reads_back(workspace):
    script = Script(
        workspace,
        """
        from fake_gpu import launch, read_back
        launch(10, 5)
        read_back(60_000_000)
        for _ in range(200):
            launch(100, 5)  # work
            read_back(300)  # item
        """,
    )
    (finding,) = (each for each in script.profile().report["findings"] if each["cause"] == "sync")
    assert finding["where"] == finding["line"] == script["item"]


@pytest.mark.parametrize("python", PYTHONS.values(), ids=PYTHONS)
def test_a_pool_may_launch_after_the_script_has_ended(workspace, python):
    text = """
        import time
        from concurrent.futures import ThreadPoolExecutor
        from fake_gpu import launch
        ThreadPoolExecutor().submit(lambda: (time.sleep(0.2), launch(1, 1)))
        """
    run = Script(workspace, text).profile(python)
    assert run.totals["launches"] == 1
    assert ("cannot read the frames of Python 3.8" in run.text) == (python not in WITH_LINES.values())
