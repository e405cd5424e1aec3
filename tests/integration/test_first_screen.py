"""What a newcomer sees first, and sweeps."""

import json

import pytest
from made_up import kernel, write_profile

CUTLASS = "cutlass::Kernel2<cutlass_75_tensorop_bf16_s1688gemm_bf16_{}_align1>"


def test_memory_bound_code_leads_with_its_bandwidth(workspace, formatted):
    folder = write_profile(workspace.folder / "job", [kernel("triad", 3e-3, ffma=7e8, dram=8.4e9, l2=8.4e9)])
    lines = formatted(folder, "text").splitlines()
    assert lines[2] == "Memory-bound: 2.80 TB/s through DRAM in its kernels, 88% of the memory roof"
    assert any(line.endswith("2.80 TB/s  memory 88%  triad") for line in lines)


def test_short_names_keep_what_tells_them_apart(workspace, formatted):
    tiles = ["256x128_tn", "256x128_nn", "128x256_nt"]
    kernels = [kernel(CUTLASS.format(tile), tensor_bf16=5e11) for tile in tiles]
    text = formatted(write_profile(workspace.folder / "job", kernels), "text")
    assert all(f"{tile}_align1\n" in text for tile in tiles)


def test_coverage_is_given_for_flops_too(workspace, formatted):
    kernels = [kernel("known", 9e-3, ffma=1e11), kernel("unknown", 1e-3, counted=False)]
    folder = write_profile(workspace.folder / "job", kernels)
    report = workspace.report(folder)
    at_peak = 2e11 / report["devices"][0]["peaks"]["fp32"]["rate"]
    assert report["totals"]["counted_flop_fraction"] == pytest.approx(at_peak / (at_peak + 1e-3))
    assert "That is at least 75% of the FP32 FLOPs." in " ".join(formatted(folder, "text").split())


def test_standing_remarks_are_left_to_the_details(workspace, formatted):
    folder = write_profile(workspace.folder / "job", [kernel("solve", ffma=1e9), kernel("copy")])
    assert "No FLOPs in" not in formatted(folder, "text")
    assert "No FLOPs in copy." in formatted(folder, "text", "--details")


@pytest.mark.parametrize(
    ("words", "status", "meant"),
    [
        (["reprot", "job"], 127, "flopstat report?"),
        (["peaks"], 127, "flopstat peak?"),
        (["help"], 127, "flopstat --help?"),
        (["report", "job", "--detials"], 2, "--details?"),
        (["--budgte=3", "true"], 125, "--budget?"),
        (["./reprot"], 127, None),
        (["no-such-program"], 127, None),
    ],
)
def test_a_slip_gets_a_suggestion(workspace, words, status, meant):
    run = workspace.run(workspace.flopstat, *words)
    assert run.status == status
    assert f"; did you mean {meant}" in run.stderr if meant else "did you mean" not in run.stderr


def variant(seconds, threads, shared, l2, flop=2e10, name="mm"):
    keys = {"block": [threads, 1, 1], "shared_bytes": shared}
    return kernel(name, seconds, dram=2e7, l2=l2, keys=keys, tensor_bf16=flop)


def test_each_variant_is_a_row_and_is_ranked_for_its_problem(workspace, formatted):
    small = [variant(1e-4, 128, 8192, 6.5e8), variant(4e-5, 256, 49152, 1e8), variant(6e-5, 256, 16384, 2e8)]
    large = [variant(9e-4, 128, 4096, 1e9, 16e10), variant(3e-4, 128, 65536, 1e9, 16e10)]
    folder = write_profile(workspace.folder / "job", small + large)
    report = workspace.report(folder)
    assert [[each["variant"] for each in sweep["ranking"]] for sweep in report["sweeps"]] == [
        ["256 threads, 48 KiB", "256 threads, 16 KiB", "128 threads, 8 KiB"],
        ["128 threads, 64 KiB", "128 threads, 4 KiB"],
    ]
    # The slowest is nearest to a roof, since it moves the most through L2.
    wins = {row["name"]: row["seconds_to_win"] for row in report["kernels"]}
    assert (
        wins["mm [128 threads, 8 KiB]"] > wins["mm [256 threads, 16 KiB]"] > wins["mm [256 threads, 48 KiB]"]
    )
    text = formatted(folder, "text")
    assert "3 variants of mm, at 20.0 GFLOPs BF16 tensor a launch:" in text
    assert "2.50x" in text


def test_a_templates_instances_are_ranked(workspace):
    kernels = [variant(1e-3 / size, 256, 0, 1e8, name=f"_Z2mmILi{size}EEvv") for size in [8, 16]]
    (sweep,) = workspace.report(write_profile(workspace.folder / "job", kernels))["sweeps"]
    assert (sweep["name"], [each["variant"] for each in sweep["ranking"]]) == ("mm", ["<16>", "<8>"])


def test_modules_of_one_name_are_variants_only_if_their_launches_differ(fake):
    def launches(*threads):
        modules = ["code_samples", "linked_samples"]
        return [
            f"launch kernel=mm module={module} threads={count} ffma=1e6 us={count} times=30"
            for module, count in zip(modules, threads, strict=True)
        ]

    report = fake(*launches(64, 128)).report
    assert [row["name"] for row in report["kernels"]] == ["mm [128 threads]", "mm [64 threads]"]
    assert json.dumps(report["sweeps"]).count("threads") == 2
    assert [row["name"] for row in fake(*launches(64, 64)).report["kernels"]] == ["mm"]
