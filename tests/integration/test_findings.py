"""Each cause has a program that shows it, and a twin in which it is fixed."""

import pytest
from made_up import HOSTILE, kernel, write_profile

FULL = "blocks=1056 threads=256"
FOREACH = ["LerpFunctor", "PointwiseOpScalarFunctor", "Sqrt"]


def product(kernel="tensor", us=200, m=4096, n=4096, k=4096, more=""):
    return f"bf16_gemm kernel={kernel} m={m} n={n} k={k} us={us} {FULL} times=40 {more}"


def fp32_product(math, us):
    return f"sgemm kernel=tensor m=4096 n=4096 k=4096 math={math} us={us} {FULL} times=40"


def operators(*names):
    return [f"launch kernel={name} us=1000 {FULL}" for name in names] * 20


# The cause, --counters, a program, its twin, and a part of the advice.
CASES = {
    "stalls": (
        "host_bound",
        "off",
        [f"launch us=5000 {FULL}", "idle us=5000"] * 40,
        [f"launch us=5000 {FULL}", "idle us=5"] * 40,
        "Overlap the host's work",
    ),
    "transfer": (
        "transfer",
        "off",
        [f"launch us=5000 {FULL}", "copy bytes=50000000 us=5000 queued=1"] * 20,
        ["copy bytes=50000000 us=1000 queued=1", f"launch us=5000 {FULL} times=20"],
        "verlap copies",
    ),
    "misaligned": (
        "misaligned",
        "off",
        [product("cutlass_gemm_align1", 5000, m=32003, n=2001, k=2048), product(us=5000, k=32003)],
        [product("nvjet", 400, m=32064, n=2001, k=2048)],
        "from 32003 to 32064.",
    ),
    "padding": (
        "padding",
        "auto",
        [product(n=136, us=80, more=f"bf16={2 * 4096 * 256 * 4096}")],
        [product(n=128, us=40, more=f"bf16={2 * 4096 * 128 * 4096}")],
        "N is 136: use a multiple of 128.",
    ),
    "fp32_products": ("precision", "off", [fp32_product(0, 2700)], [fp32_product(3, 400)], "Allow TF32"),
    "stray_fp64": (
        "precision",
        "auto",
        [f"launch ffma=2e9 dfma=1e9 us=150 {FULL} times=40"],
        [f"launch ffma=3e9 us=110 {FULL} times=40"],
        "0.5f for 0.5",
    ),
    "small_grid": (
        "small_grid",
        "auto",
        ["launch ffma=1e7 us=1000 blocks=4 threads=256 times=40"],
        [f"launch ffma=1e7 us=1000 {FULL} times=40"],
        "4 blocks",
    ),
    "chain": (
        "unfused",
        "off",
        operators("product", "elementwise_kernel_add", "elementwise_kernel_mul", "elementwise_kernel_relu"),
        operators("product", "fused"),
        "Fuse them",
    ),
    "optimizer": (
        "unfused",
        "off",
        operators("product", *(f"multi_tensor_apply_kernel_{name}" for name in FOREACH)),
        operators("product", "multi_tensor_apply_kernel_FusedAdamMathFunctor"),
        "fused=True",
    ),
    "slow_kernel": (
        "slow_kernel",
        "auto",
        [f"launch ffma=3e9 us=1000 {FULL} times=40"],
        [f"launch ffma=3e9 us=100 {FULL} times=40"],
        "Nsight Compute",
    ),
}


def causes(report):
    return [finding["cause"] for finding in report["findings"]]


@pytest.mark.parametrize("case", CASES)
def test_a_cause_is_found_until_it_is_fixed(queued, case):
    cause, counters, program, twin, advice = CASES[case]
    run = queued(*program, counters=counters)
    (finding,) = (each for each in run.report["findings"] if each["cause"] == cause)
    assert advice in finding["advice"]
    assert finding["evidence"].endswith(".")
    assert cause.replace("_", "-" if cause == "host_bound" else " ") in run.stderr
    assert max(map(len, run.stderr.splitlines())) <= 80
    seconds = [each["seconds"] for each in run.report["findings"]]
    assert seconds == sorted(seconds, reverse=True)
    assert cause not in causes(queued(*twin, counters=counters).report)


def test_launches_that_the_gpu_waits_for_are_host_bound_until_they_are_a_graph(queued):
    launches = f"launch us=1 {FULL} stream=1"
    run = queued(*[launches, "idle us=50"] * 200)
    assert causes(run.report)[0] == "host_bound"
    assert "CUDA graphs" in run.report["findings"][0]["advice"]
    graph = queued("capture", f"{launches} times=50", "end_capture", "graph times=4")
    assert "host_bound" not in causes(graph.report)


def test_reading_back_in_a_loop_is_a_sync(queued):
    solve = f"launch kernel=residual us=500 {FULL}"
    read = ["copy to_host=1 bytes=4 us=1 queued=1", "idle us=200"]
    (finding,) = queued(*[solve, *read] * 60).report["findings"]
    assert (finding["cause"], finding["where"]) == ("sync", "residual")
    assert finding["step_seconds"] == pytest.approx(200e-6, rel=0.01)
    assert queued(*[f"{solve} times=30", *read] * 2).report["findings"] == []


def test_a_findings_time_is_its_share_of_the_step_that_is_shown(queued):
    steps = [step for us in [2000, 2000, 3500] * 20 for step in (f"launch us=100 {FULL}", f"idle us={us}")]
    report = queued(*steps).report
    steady, (finding,) = report["steady"], report["findings"]
    assert steady["mean_step_seconds"] > 1.1 * steady["step_seconds"]
    assert finding["step_seconds"] == pytest.approx(
        steady["idle_fraction"] * steady["step_seconds"], rel=0.01
    )


def test_a_kernels_finding_does_not_shrink_with_the_stalls_of_other_steps(queued):
    steps = [step for us in [10, 10, 3500] * 20 for step in ("launch us=2000 blocks=2", f"idle us={us}")]
    findings = {each["cause"]: each["step_seconds"] for each in queued(*steps).report["findings"]}
    assert findings["small_grid"] == pytest.approx(2e-3 * 130 / 132, rel=0.03)


@pytest.mark.parametrize("counted", [True, False], ids=["with_a_verdict", "without"])
@pytest.mark.parametrize(("most", "found"), [(30, True), (4096, False)])
def test_folded_sizes_are_a_small_grid_if_all_of_them_are(workspace, counted, most, found):
    name, work = kernel("k", ffma=1e6, dram=1e5, l2=1e5, counted=counted, keys={"grid_fill": [4, most]})
    folded = {key: value for key, value in work.items() if key not in ("grid", "block", "shared_bytes")}
    report = workspace.report(write_profile(workspace.folder / "job", [(name, folded | {"folded": True})]))
    assert (report["kernels"][0]["bound"] == "parallelism") == (counted and found)
    assert causes(report) == ["small_grid"] * found
    assert all("at most 8 of the 132" in each["evidence"] for each in report["findings"])


@pytest.mark.parametrize(("slow_us", "found"), [(3000, True), (1000, False)])
def test_a_slow_rank_is_an_imbalance(workspace, slow_us, found):
    script = "".join(
        f'RANK={rank} WORLD_SIZE=2 FAKE_GPU={rank} "$0" "sleep ms=20" "launch us={us} {FULL} times=10"; '
        for rank, us in enumerate([1000, slow_us])
    )
    run = workspace.profile("sh", "-c", script, workspace.bin / "fake_program", options=["--count", "off"])
    uneven = [each for each in run.report["findings"] if each["cause"] == "imbalance"]
    assert [(each["where"], round(each["seconds"], 3)) for each in uneven] == [("rank 1", 0.01)] * found


def test_a_finding_is_where_its_range_is_and_that_stays_text(workspace, formatted):
    for name in HOSTILE:
        keys = {"range": name, "grid": [2, 1, 1]}
        folder = write_profile(workspace.folder / "job", [kernel("k", ffma=1e6, dram=1e5, l2=1e5, keys=keys)])
        (finding,) = workspace.report(folder)["findings"]
        assert (finding["cause"], finding["where"]) == ("small_grid", name)
        assert "\x1b" not in formatted(folder, "text", "--details")
        assert formatted(folder, "html").count("<script>") == 1
        (row,) = (line for line in formatted(folder, "markdown").splitlines() if "| small grid |" in line)
        assert row.replace("\\|", "").count("|") == 5
