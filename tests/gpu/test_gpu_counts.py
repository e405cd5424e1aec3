import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
BY_REPLAY_AND_IN_EPOCHS = pytest.mark.parametrize(("repeats", "replayable"), [(1, True), (30, False)])


def assert_exact(run):
    assert run.totals["launches"] > 0
    for precision, flops in run.totals["flop"].items():
        assert flops == run.said.get(precision, 0), precision
    assert run.totals["counted_fraction"] == 1


@BY_REPLAY_AND_IN_EPOCHS
@pytest.mark.parametrize(
    "name", ["plain", "per_thread_stream", "inactive_lanes", "trip_counts", "cooperative", "cluster", "half2"]
)
def test_totals_equal_the_analytic_count(scenario, gpu, name, repeats, replayable):
    if name == "cluster" and gpu < 9:
        pytest.skip("needs clusters")
    run = scenario(name, repeats, replayable)
    assert_exact(run)
    assert run.totals["basis"] == ("exact" if repeats == 1 else "sampled")
    assert (run.totals["dram_bytes"] >= 0, run.totals["l2_bytes"] > 0) == (True, True)


@BY_REPLAY_AND_IN_EPOCHS
def test_each_tensor_type_lands_in_its_own_column(scenario, gpu, repeats, replayable):
    if gpu < 8:
        pytest.skip("needs Ampere's tensor types")
    run = scenario("tensor_types", repeats, replayable)
    assert_exact(run)
    assert run.totals["op"]["tensor_int8"] == run.said["tensor_int8"]


def test_adding_one_in_place_ten_times_leaves_ten(scenario):
    run = scenario("in_place", 10)
    assert run.said["result"] == 10
    assert_exact(run)


def test_a_sweep_is_replayed_to_its_end(scenario):
    assert_exact(scenario("sweep", 100))


@pytest.mark.parametrize(
    ("name", "repeats"),
    [
        ("110us", 300),
        ("1ms", 1),
        ("1ms", 50),
        ("triad", 1),
        ("triad", 50),
        ("short_blocks", 1),
        ("short_blocks", 50),
        ("2s", 1),
    ],
)
def test_durations_match_an_unprofiled_run(workspace, scenario, name, repeats):
    unprofiled = workspace.run(workspace.bin / "gpu_workloads", name, repeats)
    run = scenario(name, repeats, options=["--budget", "200"] if name == "2s" else [])
    print("duration ratio", name, repeats, run.totals["gpu_seconds"] / unprofiled.said["seconds"])
    assert run.totals["gpu_seconds"] == pytest.approx(unprofiled.said["seconds"], rel=0.03)
    assert_exact(run)


def test_dram_bytes_of_a_triad(scenario):
    # The first 20 ms between its timing events are left alone.
    run = scenario("triad", 150, replayable=False)
    assert run.totals["dram_bytes"] == pytest.approx(run.said["bytes"], rel=0.05)
    assert run.totals["l2_bytes"] >= run.said["bytes"]


def test_work_that_grows_through_device_memory_is_counted_again(scenario):
    run = scenario("growing", 1000)
    assert run.totals["flop"]["fp32"] == pytest.approx(run.said["fp32"], rel=0.02)


def test_dependent_launches_get_their_own_time_and_work(workspace, scenario, gpu):
    if gpu < 9:
        pytest.skip("needs dependent launches")
    unprofiled = workspace.run(workspace.bin / "gpu_workloads", "dependent_chain", 400)
    run = scenario("dependent_chain", 400)
    assert run.totals["flop"]["fp32"] == pytest.approx(run.said["fp32"], rel=0.01)
    assert run.totals["gpu_seconds"] == pytest.approx(unprofiled.said["seconds"], rel=0.05)


def test_a_green_context_is_judged_against_its_own_multiprocessors(scenario):
    run = scenario("green_context", 200)
    assert run.totals["flop"]["fp32"] == run.said["fp32"]
    assert 80 < run.kernel("chain")["percent_of_peak"] <= 101


def test_launches_that_the_program_times_once_are_counted(scenario):
    assert_exact(scenario("timed_sizes", 5))


def test_an_emptied_kernel_gets_a_hint_and_no_phantom_fp16(scenario):
    run = scenario("emptied", 1)
    assert_exact(run)
    assert "compiler may have removed" in run.text


def test_a_kernel_compiled_at_run_time_by_cupy(workspace):
    pytest.importorskip("cupy")
    run = workspace.profile(sys.executable, HERE / "cupy_chain.py")
    assert run.totals["flop"]["fp32"] == 1_207_968_768
    assert run.kernel("chain")["seconds"] > 0


def test_library_products_in_every_type(workspace):
    pytest.importorskip("torch")
    run = workspace.profile(sys.executable, HERE / "torch_products.py", 40)
    assert {"tensor_fp64", "tensor_tf32", "tensor_fp16", "tensor_bf16"} <= run.said.keys()
    for precision, flops in run.said.items():
        assert flops <= run.totals["flop"][precision] <= 1.1 * flops, precision  # tiles are padded


def test_a_triton_product(workspace):
    pytest.importorskip("triton")
    run = workspace.profile(sys.executable, HERE / "torch_programs.py", "triton")
    assert run.totals["flop"]["tensor_bf16"] == run.said["tensor_bf16"]


def test_a_jax_product(workspace):
    pytest.importorskip("jax")
    only_cublas = {"XLA_FLAGS": "--xla_gpu_autotune_level=0 --xla_gpu_enable_triton_gemm=false"}
    run = workspace.profile(sys.executable, HERE / "jax_products.py", env=only_cublas)
    assert 1 <= run.totals["flop"]["tensor_bf16"] / run.said["tensor_bf16"] <= 1.1


@BY_REPLAY_AND_IN_EPOCHS
def test_a_sine_and_a_division_are_special_instructions(scenario, gpu, repeats, replayable):
    run = scenario("divisions", repeats, replayable, options=["--instructions", "all"])
    instructions = run.totals["instructions"]
    assert instructions["integer"] > 0
    if instructions["special"] is None and gpu in (7.5, 8.0, 8.7, 12.0, 12.1):
        pytest.skip("special instructions fit no pass on this chip")
    assert instructions["special"] >= 2 * run.said["threads"]


def test_a_ramp_is_within_five_percent_when_sampled(scenario):
    run = scenario("ramp", 2000)
    print("counted / true", run.totals["flop"]["fp32"] / run.said["fp32"], run.totals["relative_error"])
    assert run.totals["flop"]["fp32"] == pytest.approx(
        run.said["fp32"], rel=min(0.05, run.totals["relative_error"])
    )


@pytest.mark.parametrize(("name", "repeats"), [("ramp", 2000), ("trip_counts", 1), ("tensor_types", 3)])
def test_count_exact_is_exact(scenario, name, repeats):
    run = scenario(name, repeats, options=["--count", "exact"])
    assert_exact(run)
    assert run.totals["basis"] == "exact"


def test_the_library_alone_reports_against_measured_peaks(workspace):
    run = workspace.run(workspace.bin / "demo", env={"CUDA_INJECTION64_PATH": workspace.library})
    assert run.status == 0
    assert run.stdout == workspace.run(workspace.bin / "demo").stdout
    assert "of measured peak" in run.text
    (folder,) = workspace.folder.glob("flopstat-*")
    run.report = workspace.report(folder)
    assert run.kernel("matmul_tiled")["flop"]["fp32"] == 20 * 2 * 2048**3
    assert 50 < run.kernel("geometric_series<float>")["percent_of_peak"] < 105
