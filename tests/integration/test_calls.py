"""Library calls are counted from their sizes, however the program reaches them."""

import csv
import io
import re

import pytest

OFF = ["--counters", "off"]
SGEMM = "sgemm m=100 n=200 k=300"
EACH = 2 * 100 * 200 * 300
PRODUCT = "bf16_gemm kernel=tensor m=1000 n=1000 k=1000"


def known(counts):
    return {name: count for name, count in counts.items() if count}


@pytest.mark.parametrize("via", ["linked", "dlsym", "default", "plugin"])
def test_a_call_is_counted_without_counters(fake, via):
    run = fake(f"{SGEMM} via={via} times=7", options=OFF)
    kernel = run.kernel("plain")
    assert run.said["runs"] == 7
    assert known(kernel["useful_flop"]) == known(kernel["flop"]) == {"fp32": 7 * EACH}
    assert (kernel["source"], kernel["basis"], kernel["counted_fraction"]) == ("call", "exact", 1)
    assert kernel["instructions"]["ffma"] is None
    assert kernel["dram_bytes"] is None
    assert "^ Useful FLOPs, from the sizes of library calls" in run.text


@pytest.mark.parametrize("options", [OFF, ["--probes", "off"]], ids=["from_calls", "counted"])
def test_a_vector_total_is_a_lower_bound_without_the_epilogues(workspace, fake, formatted, options):
    run = fake(
        f"{PRODUCT} bf16=2e9 ffma=1e8 us=100 times=20",
        "sgemm m=1000 n=1000 k=1000 ffma=1e9 us=100 times=9",
        options=options,
    )
    is_short = options == OFF
    assert run.totals["counted_fraction"] == 1
    assert run.totals["vector_is_lower_bound"] == run.kernel("tensor")["vector_is_lower_bound"] == is_short
    assert not run.kernel("plain")["vector_is_lower_bound"]
    details = formatted("out", "text", "--details")
    (fp32,) = (line for line in details.splitlines() if "FP32 while busy" in line)
    assert fp32.startswith("At least") == is_short
    assert all("FP32" in line for line in details.splitlines() if line.startswith("At least"))
    assert ("vector       not counted" in details) == ("or vector work" in run.text) == is_short
    assert ("of GPU time and FLOPs" in run.text) != is_short
    rows = csv.DictReader(formatted("out", "csv").splitlines())
    assert any(row["vector_is_lower_bound"] == "true" for row in rows) == is_short
    assert ("FP32 FLOP/s, at least" in formatted("out", "html")) == is_short
    metrics = workspace.run(workspace.flopstat, "export", "out").stdout
    (seconds,) = re.findall(r"^flopstat_tensor_only_seconds_total\S+ (\S+)$", metrics, re.MULTILINE)
    assert float(seconds) == pytest.approx(run.kernel("tensor")["seconds"] if is_short else 0)


def test_a_lower_bound_is_not_compared_with_a_count(record, diff):
    steps = [
        f"{PRODUCT} bf16=2e9 ffma=1e8 us=100 times=20",
        "sgemm m=1000 n=1000 k=1000 ffma=1e9 us=100 times=9",
    ]
    record("old", *steps, options=OFF)
    record("new", *steps, options=["--probes", "off"])
    assert "FLOPs changed" not in diff().stdout


def test_the_variable_alone_is_enough(workspace):
    variables = {
        "CUDA_INJECTION64_PATH": workspace.library,
        "FLOPSTAT_OUTPUT": "out",
        "FLOPSTAT_COUNTERS": "OFF",
    }
    assert workspace.run(workspace.bin / "fake_program", SGEMM, env=variables).status == 0
    assert known(workspace.report("out")["totals"]["flop"]) == {"fp32": EACH}


def test_counters_off_is_as_if_they_were_denied(fake):
    steps = [f"{SGEMM} times=20", "launch kernel=other ffma=5 times=20"]
    off, denied = fake(*steps, options=OFF), fake(*steps, env={"FAKE_TRAP": "denied"})
    for run in (off, denied):
        assert known(run.totals["flop"]) == {"fp32": 20 * EACH}
        assert run.reasons("other") == ["no_counters"]
        assert run.kernel("other")["source"] is None
        assert set(run.kernel("other")["useful_flop"].values()) == {None}


def test_count_off_gives_times_alone(fake):
    run = fake(SGEMM, options=["--count", "off"])
    assert set(run.totals["useful_flop"].values()) == set(run.totals["flop"].values()) == {None}


def test_an_exact_count_refuses_to_go_without_counters_and_probes(workspace):
    run = workspace.run(workspace.flopstat, "--count", "exact", *OFF, "--probes", "off", "true")
    assert run.status != 0
    assert "--count exact needs the counters" in run.text


@pytest.mark.parametrize("options", [[], ["--count", "exact"]])
def test_counters_give_the_executed_flops_beside_the_useful_ones(fake, options):
    run = fake(f"{PRODUCT} bf16=2097152000 times=50", options=options)
    kernel = run.kernel("tensor")
    assert kernel["flop"]["tensor_bf16"] == 50 * 2097152000
    assert kernel["useful_flop"]["tensor_bf16"] == 50 * 2 * 1000**3
    assert kernel["source"] == "counters"


def test_ever_changing_sizes_are_exact_and_leave_the_counters_alone(fake):
    calls = 3000
    run = fake(f"sgemm m=1 grow=1 n=20 k=30 times={calls}", options=["--replay", "never"])
    assert known(run.totals["useful_flop"]) == {"fp32": pytest.approx(600 * calls * (calls + 1), rel=1e-12)}
    assert run.totals["flop"] == run.totals["useful_flop"]
    assert run.totals["counted_fraction"] == 1
    assert run.totals["counting_seconds"] < 0.5


@pytest.mark.parametrize(("blocks", "bound"), [(500, "latency"), (2, "parallelism")])
def test_sizes_past_the_limit_get_a_verdict(fake, blocks, bound):
    later = f"sgemm m=1000 grow=1 blocks={blocks} threads=128 times=300"
    run = fake("sgemm m=1 grow=1 us=1 times=256", later, options=OFF)
    assert run.kernel("plain")["bound"] == bound


def test_unlike_sizes_past_the_limit_are_judged_apart(fake):
    # Each is near a roof, and their mean under both.
    by_compute = "sgemm m=2000 n=2000 k=2000 grow=1 us=300 blocks=500 threads=128 times=50"
    by_memory = "sgemm m=14000 n=14000 k=1 grow=1 us=300 blocks=500 threads=128 times=50"
    run = fake("sgemm m=1 grow=1 us=1 times=256", by_compute, by_memory, options=OFF)
    by_bound = run.totals["seconds_by_bound"]
    assert (by_bound["compute"], by_bound["memory"]) == pytest.approx((0.015, 0.015))


def test_the_profile_stays_small_with_very_many_sizes(fake, workspace):
    def size(calls):
        fake(f"sgemm m=1 grow=1 us=1 times={calls}", options=OFF)
        return sum(file.stat().st_size for file in workspace.folder.glob("out/*.jsonl"))

    assert size(30000) < 1.2 * size(1000)


def test_sizes_past_the_limit_stay_in_their_ranges(fake, workspace):
    steps = ["sgemm m=1 grow=1 times=300", "push name=small", "sgemm m=1000", "pop", "push name=large"]
    fake(*steps, "sgemm m=9000", "pop", options=OFF)
    ranges = {row["range"]: row for row in workspace.report("out", "--by", "range")["ranges"]}
    assert (ranges["small"]["useful_flop"]["fp32"], ranges["large"]["useful_flop"]["fp32"]) == (2000, 18000)


def test_by_size_shows_the_calls(fake, workspace, formatted):
    fake(SGEMM, f"{PRODUCT} batch=4", "sgemm m=7 n=8 k=9", options=OFF)
    calls = [row["call"] for row in workspace.report("out", "--by", "size")["kernels"]]
    assert len(calls) == 3
    assert {"routine": "cublasSgemm_v2", "type": "fp32", "sizes": {"M": 7, "N": 8, "K": 9}} in calls
    assert "M=1000 N=1000 K=1000 batch=4 bf16" in formatted("out", "text", "--by", "size")
    rows = {row["call"]: row for row in csv.DictReader(io.StringIO(formatted("out", "csv", "--by", "size")))}
    assert rows["cublasSgemm_v2 M=100 N=200 K=300 fp32"]["useful_flop_fp32"] == str(EACH)


@pytest.mark.parametrize(
    ("settings", "precision"),
    [
        ("kernel=tensor math=3", "tensor_tf32"),
        ("kernel=plain math=3", "fp32"),
        ("kernel=tensor math=0", "fp32"),
    ],
)
def test_tf32_needs_both_the_permission_and_a_tensor_kernel(fake, settings, precision):
    assert known(fake(f"{SGEMM} {settings}", options=OFF).totals["useful_flop"]) == {precision: EACH}


@pytest.mark.parametrize("helper", ["then=other", "then=splitKreduce_kernel then_readable=0"])
def test_a_helper_gets_none_of_the_product(fake, helper):
    run = fake(f"{PRODUCT} {helper} then_us=500 times=3", options=OFF)
    assert run.kernel("tensor")["useful_flop"]["tensor_bf16"] == 6e9
    assert run.totals["flop"]["tensor_bf16"] == 6e9
    assert run.totals["counted_fraction"] == 1
    assert "No FLOPs in" not in run.text


def test_kernels_that_share_a_call_are_rough_and_their_total_exact(fake):
    run = fake(f"{SGEMM} us=300 then=other then_us=100", options=OFF)
    assert run.totals["flop"]["fp32"] == EACH
    assert run.totals["relative_error"] == 0
    assert run.kernel("plain")["flop"]["fp32"] == pytest.approx(0.75 * EACH)
    assert run.kernel("plain")["relative_error"] == 1
    assert "Rough: the FLOPs of" in run.text


def test_counts_divide_a_shared_call_better_than_times(fake):
    run = fake(f"{PRODUCT} bf16=512e6 then=newest_tensor then_us=100 then_bf16=1536e6 times=60")
    useful = sorted(kernel["useful_flop"]["tensor_bf16"] for kernel in run.report["kernels"])
    assert useful == pytest.approx([60 * 0.5e9, 60 * 1.5e9])


def test_a_kernel_that_is_left_out_takes_its_part_of_the_call_with_it(fake):
    only_the_helper = fake(f"{PRODUCT} then=other", options=[*OFF, "--kernel", "other"])
    assert only_the_helper.totals["flop"]["tensor_bf16"] == 0
    one_of_two = fake(f"{SGEMM} then=other", options=[*OFF, "--kernel", "other"])
    assert one_of_two.totals["flop"]["fp32"] is None


def test_a_call_that_fails_is_not_counted(fake):
    run = fake(f"{SGEMM} status=13", options=OFF)
    assert (run.totals["launches"], run.totals["flop"]["fp32"]) == (1, None)
    assert fake(SGEMM, f"{SGEMM} status=13 times=9", options=OFF).totals["flop"]["fp32"] is None


def test_calls_of_one_size_share_nothing_across_precisions(fake):
    steps = [f"{SGEMM} us=900 launches=2", f"{SGEMM} math=3 kernel=tensor us=100 launches=2"]
    assert known(fake(*steps, options=OFF).totals["flop"]) == {"fp32": EACH, "tensor_tf32": EACH}


def test_the_same_kernel_outside_a_call_is_not_counted_with_it(fake):
    kernel = fake(SGEMM, "launch", options=OFF).kernel("plain")
    assert (kernel["launches"], kernel["flop"]["fp32"], kernel["useful_flop"]["fp32"]) == (2, None, None)


@pytest.mark.parametrize("options", [OFF, []])
@pytest.mark.parametrize("ending", ["end_capture", "end_capture with=child"])
def test_a_captured_call_is_counted_at_each_launch_of_its_graph(fake, options, ending):
    nodes = [f"{PRODUCT} stream=1 bf16=2e9", f"{PRODUCT} stream=1 batch=3 bf16=6e9 blocks=3"]
    run = fake("stream", "capture", *nodes, ending, "graph times=40", options=options)
    assert run.totals["launches"] == 80
    assert known(run.totals["useful_flop"]) == {"tensor_bf16": 40 * 8e9}
    assert run.totals["flop"]["tensor_bf16"] == pytest.approx(40 * 8e9)
    assert run.totals["counted_fraction"] == pytest.approx(1)


def test_nodes_that_different_calls_made_alike_are_unknown(fake):
    nodes = [f"{SGEMM} stream=1", "sgemm stream=1 m=5"]
    run = fake("stream", "capture", *nodes, "end_capture", "graph times=5", options=OFF)
    assert (run.totals["launches"], run.totals["flop"]["fp32"]) == (10, None)


def test_threads_keep_their_own_calls(fake):
    run = fake("launch kernel=other times=2000 us=1 background=2", f"{SGEMM} times=500", "join", options=OFF)
    assert run.kernel("plain")["useful_flop"]["fp32"] == run.totals["useful_flop"]["fp32"] == 500 * EACH


def test_the_least_bytes_give_a_verdict(fake):
    thin = "sgemm m=20000 n=1 k=10000 us=300 blocks=1000"
    large = "bf16_gemm kernel=tensor m=8192 n=8192 k=8192 us=1400 blocks=132 threads=384"
    run = fake(thin, large, options=OFF)
    assert (run.kernel("plain")["bound"], run.kernel("tensor")["bound"]) == ("memory", "compute")


def test_mfu_needs_no_count_from_the_user(fake, workspace):
    run = fake(f"{PRODUCT} times=100", options=OFF)
    given = workspace.report("out", "--model-flops", "2e11")["totals"]["mfu"]
    assert run.totals["mfu"]["percent_of_peak"] == given["percent_of_peak"] > 0
    assert (run.totals["mfu"]["source"], run.totals["mfu"]["is_lower_bound"]) == ("call", False)
    partly = fake(f"{PRODUCT} times=100", "launch kernel=newest_tensor times=50", options=OFF)
    assert "MFU over the run: at least" in partly.text


def test_dlsym_answers_as_it_would_have(fake):
    run = fake(SGEMM, "look_up")
    assert (run.said["missing"], run.said["own"]) == (1, 1)


def test_a_library_loaded_later_can_leave_at_once(fake):
    run = fake(f"{SGEMM} times=3", "sync", "plugin_exit", options=OFF)
    assert run.report["complete"]
    assert run.totals["flop"]["fp32"] == 3 * EACH
