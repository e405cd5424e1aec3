"""In a long run, size classes get their bytes, and no FLOP count suffers."""

PROBED = "launch module=probed kernel=steady ffma=1 threads=128"
LONG_RUN = [
    "stream",
    "sleep ms=300",
    f"{PROBED} blocks=1000 us=100000 times=3 gap_ms=250",
    f"{PROBED} blocks=1000 us=100000 times=200",
]
NO_REPLAY = ["--replay", "never"]


def product(m, times=1):
    sizes = f"m={m} n=1000 k=1000 bf16={2_000_000 * m}"
    return f"bf16_gemm kernel=tensor {sizes} us=20 blocks=500 threads=128 times={times}"


def test_a_call_in_their_batch_does_not_stand_for_other_sizes(fake, self_check):
    past_the_limit = ["bf16_gemm kernel=tensor m=1 grow=1 us=1 times=256", product(1100, 3)]
    sizes = [f"{PROBED} blocks={blocks} us=5000" for blocks in range(5000, 5040)]
    again = f"{PROBED} blocks=5100 us=5000"
    batch = [again, again, again, product(1100), again, product(1100)]
    pause = "sleep ms=600"
    steps = [
        *past_the_limit,
        *LONG_RUN,
        pause,
        *sizes,
        pause,
        again,
        pause,
        *batch,
        pause,
        product(1500, 300),
    ]
    run = fake(*steps, options=NO_REPLAY)
    row = run.kernel("tensor")
    assert run.kernel("steady")["dram_bytes"] is not None
    assert row["flop"]["tensor_bf16"] >= row["useful_flop"]["tensor_bf16"] > 2_000_000 * 1500 * 300


def test_a_class_that_cannot_be_afforded_leaves_the_budget_to_flops(fake, self_check):
    steps = [*LONG_RUN, "sleep ms=2500"]
    for blocks in (1, 2):
        steps += [f"launch blocks={blocks} ffma=5 us=100000 times=12 gap_ms=50", "sleep ms=1000"]
    steps += ["sleep ms=2000", *(f"{PROBED} blocks={blocks} us=2500" for blocks in range(5000, 5015))]
    steps += [
        *(f"launch kernel=tensor blocks={blocks} us=1 bf16=4096" for blocks in range(1, 18)),
        "sleep ms=500",
    ]
    for index in range(16):
        large = (
            f"launch kernel=tensor blocks={100 + 37 * (index // 8)} threads=128 us=20000 bf16=8192 times=3"
        )
        steps += [large, f"{PROBED} blocks={5100 + index} us=10", "sleep ms=450"]
    run = fake(*steps, options=NO_REPLAY, env={"FAKE_TRAP": "slow_counters"})
    assert run.kernel("tensor")["counted_fraction"] > 0.99
