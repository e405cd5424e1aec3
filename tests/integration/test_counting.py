import pytest

# A second stream rules out replay, so that the work is counted in epochs.
IN_EPOCHS = "stream"
APIS = ["plain", "plain_ptsz", "ex", "ex_ptsz", "cooperative", "cooperative_ptsz", "buffer"]


@pytest.mark.parametrize("api", APIS)
def test_one_launch_gets_a_count_and_a_time(fake, api):
    run = fake(f"launch api={api} ffma=500 dfma=70 us=200")
    kernel = run.kernel("plain")
    assert run.said["runs"] == 1
    assert (kernel["flop"]["fp32"], kernel["flop"]["fp64"], kernel["instructions"]["ffma"]) == (
        1000,
        140,
        500,
    )
    assert (kernel["dram_bytes"], kernel["l2_bytes"]) == (4000, 9000)
    assert kernel["seconds"] == pytest.approx(200e-6, rel=0.01)
    assert kernel["basis"] == "exact"


@pytest.mark.parametrize("api", APIS)
def test_arguments_tell_kinds_apart_in_epochs(fake, api):
    run = fake(IN_EPOCHS, *[f"launch api={api} ffma={ffma}" for ffma in (100, 101, 700)] * 24)
    kernel = run.kernel("plain")
    assert run.said["runs"] == kernel["launches"] == 72
    assert kernel["flop"]["fp32"] == 2 * 901 * 24
    assert kernel["dram_bytes"] == pytest.approx(72 * 4000, rel=0.02)
    assert kernel["basis"] == "sampled"


def test_a_patched_launch_takes_its_neighbours_duration(fake):
    kernel = fake(IN_EPOCHS, "launch times=20 ffma=5 us=300").kernel("plain")
    assert kernel["seconds"] == pytest.approx(20 * 300e-6)
    assert kernel["max_seconds"] == pytest.approx(300e-6)


def test_launches_after_replay_are_traced(fake):
    run = fake("launch times=300 ffma=5")
    assert run.said["runs"] == 300
    assert run.totals["untimed_launches"] == 0
    assert run.totals["gpu_seconds"] == pytest.approx(300 * 100e-6)


@pytest.mark.parametrize("setup", [[], [IN_EPOCHS]])
def test_tensor_types_land_in_their_own_columns(fake, setup):
    run = fake(
        *setup, *["launch kernel=tensor bf16=4096000", "launch kernel=tensor fp64=64000 blocks=2"] * 24
    )
    flop = run.totals["flop"]
    assert (flop["tensor_bf16"], flop["tensor_fp64"], flop["tensor_fp16"]) == (24 * 4096000, 24 * 64000, 0)
    assert run.kernel("tensor")["peak_is_ceiling"]


def test_unexplained_tensor_activity_is_unknown_not_zero(fake):
    kernel = fake(IN_EPOCHS, "launch kernel=tensor ffma=1 fp64=64000 times=5").kernel("tensor")
    assert kernel["flop"]["fp32"] == 10
    assert kernel["flop"]["tensor_fp64"] is None
    assert kernel["basis"] == "uncounted"


def test_constant_loads_are_not_half_arithmetic(fake):
    run = fake("launch", "launch kernel=half_math hfma=10", options=["--details"])
    assert run.kernel("plain")["flop"]["fp16"] == 0
    assert "compiler may have removed" in run.kernel("plain")["hint"]
    assert "No FLOPs in plain." in run.text
    assert run.kernel("half_math")["flop"]["fp16"] == 40


def test_half_counts_of_unreadable_code_are_an_upper_bound(fake):
    run = fake("launch kernel=unlisted readable=0 hfma=10 times=20", options=["--never-waits", "."])
    kernel = run.kernel("unlisted")
    assert kernel["flop"]["fp16"] == 800
    assert kernel["fp16_is_upper_bound"]


@pytest.mark.parametrize("setup", [[], [IN_EPOCHS]])
def test_a_seed_that_never_repeats_does_not_grow_the_profile(fake, workspace, setup):
    run = fake(*setup, "launch times=20000 seeds=1 ffma=3 us=5")
    assert run.totals["flop"]["fp32"] == 120000
    (file,) = (workspace.folder / "out").glob("*.jsonl")
    assert len(file.read_text().splitlines()) < 80


def test_work_that_grows_through_memory_is_counted_again(fake):
    launches = "launch times=200 ffma=100"
    run = fake(launches, "scale by=10", launches, "sleep ms=600", launches)
    assert run.totals["flop"]["fp32"] == pytest.approx(2 * 100 * 200 * 21, rel=0.01)
    assert run.totals["relative_error"] < 0.05


@pytest.mark.parametrize("pause", [[], ["sleep ms=600", "launch ffma=100 us=2 times=2000"]])
@pytest.mark.parametrize("factor", [1.5, 2.9])
def test_growth_in_a_kernel_of_microseconds_is_noticed(fake, factor, pause):
    short = "launch ffma=100 us=2"
    run = fake(
        "stream", "stream", f"{short} times=200", "sync", f"scale by={factor}", f"{short} times=2000", *pause
    )
    counted, truth = run.totals["flop"]["fp32"], 200 * (200 + factor * (run.totals["launches"] - 200))
    assert abs(counted - truth) <= max(run.totals["relative_error"] * counted, 1e-3 * truth)
    assert not pause or counted == pytest.approx(truth, rel=0.01)


def test_time_spent_waiting_for_the_kernel_before_is_not_a_dependent_launchs_own(fake):
    run = fake("stream", "launch ffma=100 us=1000 early=1 times=400")
    assert (run.totals["flop"]["fp32"], run.totals["gpu_seconds"]) == (80000, pytest.approx(0.4))


def test_a_kernel_that_launches_others_is_unknown_and_the_gpu_is_not_called_idle(fake):
    run = fake("launch kernel=launches_a_child linked=1 ffma=1 times=30", "launch ffma=1")
    parent = run.kernel("launches_a_child")
    assert (parent["flop"]["fp32"], parent["seconds"], run.totals["idle_seconds"]) == (None, None, None)
    assert run.reasons("launches_a_child") == ["launches_kernels"]
    assert "It launches kernels from the GPU" in run.text


def test_growth_that_could_not_be_counted_shows_in_the_error(fake):
    run = fake(
        "launch times=200 ffma=100", "scale by=10", "launch times=200 ffma=100", options=["--budget", "0.3"]
    )
    truth = 2 * 100 * 200 * 11
    assert abs(run.totals["flop"]["fp32"] - truth) <= max(run.totals["relative_error"], 0.01) * truth


@pytest.mark.parametrize("setup", [[], [IN_EPOCHS]])
def test_what_tracing_adds_to_short_blocks_is_taken_out(fake, setup):
    run = fake(*setup, "launch times=50 blocks=65536 threads=1024 us=150 ffma=1")
    assert run.totals["gpu_seconds"] == pytest.approx(50 * 150e-6, rel=0.015)
    assert run.totals["flop"]["fp32"] == 100


def test_what_tracing_adds_is_taken_out_of_probed_launches_too(probed):
    run = probed("launch times=30 blocks=65536 threads=1024 us=150 ffma=1", counters="auto")
    assert run.totals["gpu_seconds"] == pytest.approx(30 * 150e-6, rel=0.015)
    assert (run.totals["source"], run.kernel("steady")["possible_overhead_seconds"]) == ("probes", 0)


def test_what_tracing_adds_is_mentioned_when_it_is_not_known(fake):
    run = fake("launch times=50 blocks=65536 threads=1024 us=150", options=["--count", "off"])
    assert "Times may be up to a quarter too long for plain" in run.text


def test_by_size_splits_a_kernel(fake, workspace):
    fake("launch blocks=8 ffma=80 us=80", "launch blocks=2 ffma=10 us=20 times=2")
    rows = workspace.report("out", "--by", "size")["kernels"]
    assert [(row["grid"], row["launches"], row["flop"]["fp32"]) for row in rows] == [
        ([8, 1, 1], 1, 160),
        ([2, 1, 1], 2, 40),
    ]
    assert "plain<<<8,32>>>" in workspace.run(workspace.flopstat, "report", "out", "--by", "size").stdout


def test_missing_code_is_noticed_late_in_a_long_run(fake):
    run = fake("runtime times=20000", "no_code loads=1", "runtime times=20000", "no_code")
    assert [failure["launches"] for failure in run.report["failed_launches"]] == [2]


@pytest.mark.parametrize("setup", [[], [IN_EPOCHS]])
def test_failed_launches_are_named(fake, setup):
    run = fake(*setup, *["launch kernel=other threads=4096", "launch ffma=1"] * 20, "no_code")
    assert run.report["failed_launches"] == [
        {"name": None, "error": "CUDA_ERROR_NO_BINARY_FOR_GPU", "launches": 1},
        {"name": "other", "error": "CUDA_ERROR_INVALID_VALUE", "launches": 20},
    ]
    assert "Failed: 20 launches of other, with CUDA_ERROR_INVALID_VALUE." in run.text
    assert (run.totals["launches"], run.totals["flop"]["fp32"]) == (20, 40)


def test_a_handle_that_is_used_again_gets_its_new_name(fake):
    run = fake("launch lazy=0 ffma=1", "reuse_handle", "launch ffma=5")
    assert (run.kernel("plain")["flop"]["fp32"], run.kernel("other")["flop"]["fp32"]) == (2, 10)


@pytest.mark.parametrize(
    ("options", "reason"), [(["--count", "off"], "counting_off"), (["--budget", "0"], "budget")]
)
def test_without_counting_times_remain_and_flops_are_unknown(fake, options, reason):
    run = fake("launch times=20 ffma=1", options=options)
    assert run.totals["gpu_seconds"] == pytest.approx(20 * 100e-6)
    assert run.totals["flop"]["fp32"] is None
    assert run.kernel("plain")["percent_of_peak"] is None
    assert run.totals["counted_fraction"] == 0
    assert run.reasons("plain") == [reason]


@pytest.mark.parametrize("steps", [["launch ffma=160"], ["stream", "launch ffma=160 times=40"]])
def test_integer_and_special_instructions_stand_beside_the_flops(fake, steps):
    run = fake(*steps, options=["--instructions", "all", "--details"])
    launches, instructions = run.totals["launches"], run.kernel("plain")["instructions"]
    assert (instructions["integer"], instructions["special"]) == (96 * launches, 32 * launches)
    assert run.totals["flop"]["fp32"] == 320 * launches
    assert f"special {32 * launches:,} instructions" in run.text
    assert f"integer {96 * launches:,} instructions" in run.text


def test_instructions_that_were_not_read_are_unknown(fake, workspace):
    for totals in fake("launch ffma=160").totals, workspace.report(workspace.data / "demo-h100")["totals"]:
        assert totals["instructions"]["ffma"] > 0
        assert totals["instructions"]["integer"] is totals["instructions"]["special"] is None
