"""Probes change nothing for the program, and survive what it does."""

import signal

import pytest

EXACT = ["--count", "exact"]


@pytest.mark.parametrize("options", [[], EXACT], ids=["sample", "exact"])
def test_a_new_kernel_does_not_wait_behind_one_that_waits_for_the_host(probed, options):
    waiting = ["stream", "launch kernel=polls waits=1 ffma=1 stream=1", "launch ffma=10 times=3"]
    run = probed(*waiting, "release", "sync", "launch ffma=10 times=5", options=options)
    assert run.ran == {"polls": 1, "steady": 8}
    assert (run.kernel("polls")["flop"]["fp32"], run.kernel("steady")["flop"]["fp32"]) == (2, 160)


def test_a_kernel_that_never_met_an_idle_gpu_is_unknown_and_the_cause_is_named(probed):
    run = probed(
        "stream", "launch kernel=polls waits=1 stream=1", "launch ffma=10 times=3", "release", "sync"
    )
    assert (run.said["runs"], run.kernel("steady")["flop"]["fp32"]) == (4, None)
    assert run.kernel("steady")["not_probed"]


def test_a_kernel_that_never_ends_leaves_the_others_counted(probed):
    run = probed("stream", "launch ffma=10 times=3", "launch kernel=polls waits=1 ffma=1 stream=1")
    assert (run.kernel("steady")["flop"]["fp32"], run.kernel("polls")["flop"]["fp32"]) == (60, None)


def test_a_capture_on_another_stream_is_not_invalidated(probed):
    beside = ["launch ffma=1", "launch kernel=second ffma=1", "totals", "sleep ms=400"]
    run = probed(
        "stream", "launch ffma=1", "capture", "launch ffma=1 stream=1", *beside, "end_capture", "graph"
    )
    assert (run.said["runs"], run.kernel("steady")["flop"]["fp32"]) == (4, 6)


def test_the_copy_sees_the_constants_that_the_program_wrote(probed):
    launch = "launch kernel=reads_constant ffma=1"
    run = probed(launch, "constant to=5", launch, "constant to=70", launch, options=EXACT)
    assert (run.said["constants"], run.probed["reads_constant"]) == (75, 3)


def test_the_copy_may_use_as_much_shared_memory(probed):
    run = probed("launch ffma=1", "launch ffma=1 shared=100000", "launch ffma=1 shared=200000")
    assert (run.said["runs"], run.probed["steady"], run.report["failed_launches"]) == (3, 3, [])


@pytest.mark.parametrize("wrong", ["blocks=0", "threads=4096"])
def test_failed_launches_fail_as_before_and_count_nothing(probed, wrong):
    # More of them than there are sums.
    run = probed(f"launch ffma=999 {wrong} times=5000", "launch ffma=10 times=3", options=EXACT)
    assert run.report["failed_launches"] == [
        {"name": "steady", "error": "CUDA_ERROR_INVALID_VALUE", "launches": 5000}
    ]
    assert (run.said["runs"], run.totals["launches"], run.totals["flop"]["fp32"]) == (3, 3, 60)


def test_a_kernel_that_faults_leaves_no_wrong_count(probed):
    run = probed("launch ffma=10 times=3", "launch kernel=second faults=1 ffma=1")
    assert run.kernel("steady")["flop"]["fp32"] in (60, None)
    assert "A kernel failed on the GPU" in run.text


def test_a_library_calls_kernels_are_never_probed(probed):
    run = probed("sgemm m=10 n=10 k=10 ffma=1111 times=5", options=EXACT)
    assert (run.ran, run.probed) == ({"steady": 5}, {})
    assert (run.totals["source"], run.totals["flop"]["fp32"]) == ("call", 10000)


def test_nor_are_those_that_a_math_library_launches_otherwise(probed):
    run = probed("launch by_library=1 ffma=5 times=5")
    assert (run.ran, run.probed, run.totals["flop"]["fp32"]) == ({"steady": 5}, {}, None)


@pytest.mark.parametrize("lazy", [0, 1])
def test_a_reset_loses_nothing_and_the_next_context_gets_its_own_copies(probed, lazy):
    launch = f"launch lazy={lazy} ffma=10 times=4"
    run = probed(launch, "reset", "scale by=2", launch, options=EXACT)
    assert (run.probed["steady"], run.totals["flop"]["fp32"], run.totals["basis"]) == (8, 240, "exact")


def test_two_contexts_have_their_own_sums(probed):
    steps = ["launch ffma=10", "context", "launch module=namesake dfma=7", "use context=0", "launch ffma=10"]
    run = probed(*steps, options=EXACT)
    assert (run.totals["flop"]["fp32"], run.totals["flop"]["fp64"]) == (40, 14)


@pytest.mark.parametrize("options", [[], EXACT], ids=["sample", "exact"])
def test_threads_do_not_mix_up_their_sums(probed, options):
    both = [
        "launch ffma=3 us=1 times=1000 background=3",
        "launch kernel=mixed dfma=5 us=1 times=1000 background=3",
    ]
    run = probed(*both, "join", options=options)
    assert (run.said["runs"], run.totals["launches"]) == (6000, 6000)
    assert (run.totals["flop"]["fp32"], run.totals["flop"]["fp64"]) == (18000, 30000)


@pytest.mark.parametrize("ending", ["_exit", "quick_exit", "fork"])
def test_a_sudden_exit_or_a_fork_loses_nothing(probed, ending):
    run = probed("launch ffma=10 times=5", ending)
    assert (run.report["complete"], run.totals["flop"]["fp32"]) == (True, 100)


def test_a_process_that_is_killed_keeps_its_counts(probed):
    run = probed("launch ffma=10 times=50", "sleep ms=1500", "raise", status=-signal.SIGKILL)
    assert (run.report["complete"], run.totals["flop"]["fp32"], run.totals["source"]) == (
        False,
        1000,
        "probes",
    )


def test_a_program_that_traps_floating_point_errors_is_unharmed(probed):
    run = probed("traps", "launch times=40", "launch kernel=steered ffma=1 times=40", "totals")
    assert (run.said["runs"], run.totals["flop"]["fp32"]) == (80, 80)
