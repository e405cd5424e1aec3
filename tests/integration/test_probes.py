"""The counts and times that probes give for ordinary launches."""

import pytest

EXACT = ["--count", "exact"]
APIS = ["plain", "plain_ptsz", "ex", "ex_ptsz", "cooperative", "cooperative_ptsz", "buffer"]


def assert_within_its_error(row, truth):
    # The error comes from ratios of durations, which the allowance for jitter shrinks a little.
    error = 1.02 * row["relative_error"] * row["flop"]["fp32"]
    assert abs(row["flop"]["fp32"] - truth) <= error + 0.5


@pytest.mark.parametrize(
    "way", [{}, {"counters": "auto", "env": {"FAKE_TRAP": "denied"}}], ids=["off", "denied"]
)
def test_each_type_is_counted_without_the_counters(probed, way):
    run = probed("launch kernel=mixed ffma=1001 dfma=37", "launch kernel=product bf16=4096000", **way)
    mixed, product = run.kernel("mixed"), run.kernel("product")
    assert (mixed["flop"]["fp32"], mixed["flop"]["fp64"], mixed["flop"]["tensor_bf16"]) == (2002, 74, 0)
    assert (product["flop"]["fp32"], product["flop"]["tensor_bf16"]) == (0, 4096000)
    for row in (mixed, product, run.totals):
        assert (row["source"], row["basis"], row["relative_error"]) == ("probes", "exact", 0)
        assert (row["dram_bytes"], row["not_probed"]) == (None, [])
    assert run.ran == run.probed == {"mixed": 1, "product": 1}
    assert "_flopstat_probed" not in run.stderr + str(run.report)


def test_a_count_can_pass_32_bits(probed):
    run = probed("launch ffma=100000000001 us=1e4")
    assert run.totals["flop"]["fp32"] == 200000000002


@pytest.mark.parametrize("lazy", [0, 1])
@pytest.mark.parametrize("api", APIS)
def test_every_way_to_launch_is_probed(probed, api, lazy):
    run = probed(f"launch api={api} lazy={lazy} ffma=50 times=3", options=EXACT)
    assert (run.said["runs"], run.probed["steady"], run.totals["flop"]["fp32"]) == (3, 3, 300)


def test_a_legacy_launch_is_only_timed(probed):
    run = probed("launch api=legacy lazy=0 ffma=50 times=3")
    assert (run.said["runs"], run.probed, run.totals["flop"]["fp32"]) == (3, {}, None)


def test_a_kernel_without_arithmetic_needs_no_copy(probed):
    run = probed("launch kernel=moves times=5")
    assert (run.totals["flop"]["fp32"], run.totals["basis"], run.probed) == (0, "exact", {})


def test_a_kernel_that_is_refused_is_timed_and_the_cause_is_named(probed):
    run = probed("launch kernel=allocates ffma=5 times=4", "launch ffma=7")
    row = run.kernel("allocates")
    assert (row["flop"]["fp32"], row["not_probed"]) == (None, ["calls malloc"])
    assert row["seconds"] == pytest.approx(400e-6)
    assert "Not probed: allocates. It calls malloc." in run.text
    assert run.kernel("steady")["flop"]["fp32"] == 14


@pytest.mark.parametrize("lazy", [0, 1])
def test_kernels_of_one_name_get_their_own_code(probed, lazy):
    pair = [f"launch lazy={lazy} ffma=10", f"launch lazy={lazy} module=namesake dfma=7"]
    run = probed(*pair * 3, options=EXACT)
    assert (run.totals["flop"]["fp32"], run.totals["flop"]["fp64"], run.probed["steady"]) == (60, 42, 6)


def test_steady_work_is_seldom_probed(probed):
    run = probed("launch ffma=100 us=10 times=5000")
    row = run.kernel("steady")
    assert (row["flop"]["fp32"], row["basis"], row["relative_error"]) == (1000000, "sampled", 0)
    assert run.ran["steady"] == 5000
    assert 2 <= run.probed["steady"] <= 50


def test_each_size_is_probed(probed):
    run = probed(*(f"launch blocks={size} ffma={size * size} times=10" for size in range(1, 21)))
    assert run.totals["flop"]["fp32"] == 20 * sum(size * size for size in range(1, 21))


def test_times_are_those_of_launches_without_probes(probed):
    run = probed("launch ffma=100 times=30")
    row = run.kernel("steady")
    assert run.probed["steady"] > 0
    assert (row["seconds"], row["max_seconds"]) == pytest.approx((30 * 100e-6, 100e-6), rel=1e-3)
    assert row["seconds_with_probes"] == 0
    assert "upper bounds" not in run.text


def test_a_time_with_probes_alone_is_an_upper_bound(probed):
    run = probed("launch ffma=100")
    row = run.kernel("steady")
    assert row["seconds"] == row["seconds_with_probes"] == pytest.approx(120e-6)
    assert "Times are upper bounds for steady" in run.text


@pytest.mark.parametrize("kernel", ["steady", "steered"])
@pytest.mark.parametrize(
    "phases",
    [
        [(1, 1), (3, 1)] * 20,
        [(1, 200), (3, 200)],
        [(1, 1), (4, 300)],
        [(1, 300), (5, 4), (1, 300)],
        [(1 + step / 8, 20) for step in range(16)],
    ],
    ids=["alternating", "step", "other_first", "burst", "drift"],
)
def test_work_that_changes_with_the_data_is_within_its_error(probed, kernel, phases):
    steps = [
        step
        for scale, times in phases
        for step in (f"scale by={scale}", f"launch kernel={kernel} ffma=800 times={times}")
    ]
    assert_within_its_error(
        probed(*steps).kernel(kernel), sum(1600 * scale * times for scale, times in phases)
    )


def test_a_kernel_that_memory_steers_is_exact_while_it_varies(probed):
    run = probed(
        *(step for by in range(1, 41) for step in (f"scale by={by}", "launch kernel=steered ffma=5"))
    )
    assert (run.totals["flop"]["fp32"], run.totals["basis"]) == (10 * sum(range(1, 41)), "exact")


@pytest.mark.parametrize("trap", ["", "slow_reads"])
@pytest.mark.parametrize("times", [10, 5000])
def test_exact_probes_every_launch_in_one_run(probed, times, trap):
    launch = f"launch ffma=3 us=1 times={times}"
    run = probed(launch, "scale by=2", launch, options=EXACT, env={"FAKE_TRAP": trap})
    assert run.ran == run.probed == {"steady": 2 * times}
    assert (run.totals["flop"]["fp32"], run.totals["basis"]) == (18 * times, "exact")


def test_each_range_gets_its_own_count(probed, workspace):
    first = ["push name=first", "scale by=1", "launch ffma=10 times=5", "pop"]
    second = ["push name=second", "scale by=3", "launch ffma=10 times=5", "pop"]
    probed(*(first + second) * 4)
    rows = workspace.report("out", "--by", "range")["kernels"]
    assert {row["range"]: row["flop"]["fp32"] for row in rows} == {"first": 400, "second": 1200}


def test_the_program_can_read_its_totals_so_far(probed):
    assert probed("launch ffma=10 times=5", "sync", "totals").said["fp32"] == 100


def copies(run):
    return {route: row["bytes"] for route, row in run.totals["transfers"].items() if row["copies"]}


def test_the_reading_of_the_sums_is_no_transfer(probed):
    run = probed("launch ffma=1 times=9", "copy to_host=1 bytes=4000", "copy within=1 bytes=500")
    assert (copies(run), run.totals["flop"]["fp32"]) == ({"to_host": 4000, "within_device": 500}, 18)


def test_nor_is_the_copying_of_constants(probed):
    run = probed(*["launch kernel=reads_constant ffma=1", "copy within=1 bytes=500"] * 3, options=EXACT)
    assert (copies(run), run.probed["reads_constant"]) == ({"within_device": 1500}, 3)
