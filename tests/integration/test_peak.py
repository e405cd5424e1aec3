"""`flopstat peak` and `flopstat validate`, as far as they go without a GPU, and peaks in reports."""

import json
import os

import pytest

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
UUID = "GPU-fafafafa-fafa-fafa-fafa-fafafafafafa"


def listed(workspace, *words):
    lines = workspace.run(workspace.flopstat, *words, "--list").stdout.splitlines()
    assert max(map(len, lines)) <= 80
    return {line.split()[0] for line in lines[1:]}


def test_validate_covers_every_peak_kernel_and_the_classics(workspace):
    kernels = listed(workspace, "peak", "vector", "function", "tensor", "memory") - {"dram_memset"}
    kernels -= listed(workspace, "peak", "*_acc16", "*_sparse", "tensor_fp6")
    classics = listed(workspace, "validate", "classic")
    assert listed(workspace, "validate") == kernels | classics
    assert {"horner", "sgemm_nt", "dgemm_tt"} < classics
    assert {"h2d_pinned", "launch_graph"} < listed(workspace, "peak") - kernels


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["peak"], "no usable NVIDIA GPU"),
        (["validate"], "no usable NVIDIA GPU"),
        (["peak", "fp128"], "no case is named 'fp128'"),
        (["validate", "h2d_pinned"], "no case is named 'h2d_pinned'"),
        (["peak", "--device", "0,"], "--device: expected a GPU's number"),
        (["validate", "--device", "0,1"], "--device: expected one GPU's number"),
        (["peak", "--sustain", "-1"], "--sustain: expected seconds"),
        (["peak", "--sustain", "nan"], "--sustain: expected seconds"),
        (["peak", "--format", "xml"], "expected text or json"),
        (["peak", "--file", "missing"], "cannot read 'missing': No such file"),
        (["peak", "--file", "."], "is not a plain file"),
        (["peak", "--file", "pipe"], "is not a plain file"),
        (["peak", "--file", "empty"], "is empty"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(workspace, words, message):
    (workspace.folder / "empty").touch()
    os.mkfifo(workspace.folder / "pipe")
    run = workspace.run(workspace.flopstat, *words, env=NO_GPU)
    assert (run.status, run.stdout) == (2, "")
    assert message in run.stderr


@pytest.fixture
def with_cache(workspace, fake):
    """Profiles a BF16 kernel at 400 TFLOP/s on a GPU that has these cached peaks."""

    def profile(settings="", nvml="", more=(), **peaks):
        version = workspace.run(workspace.flopstat, "--version").stdout.split()[1]
        cache = workspace.folder / "cache" / "flopstat" / f"peaks-{version}-{UUID}-132.json"
        cache.parent.mkdir(parents=True)
        peaks |= {"dram_read": {"burst": 3e12}, "l2_read": {"burst": 7e12}, "fp64": {"burst": 3e13}}
        device = {"name": "Fake GPU", "uuid": UUID, "peaks": peaks, "settings": settings}
        cache.write_text(json.dumps({"devices": [device]}))
        env = {"XDG_CACHE_HOME": cache.parent.parent}
        steps = ["launch kernel=tensor bf16=4e11 us=1000", *more]
        if nvml:
            env |= {"FAKE_NVML": nvml, "LD_LIBRARY_PATH": workspace.bin.parent / "tests" / "fake"}
            steps = ["sleep ms=300", *steps, "sleep ms=700"]  # for a reading of the clock
        return fake(*steps, env=env)

    return profile


def test_a_report_takes_only_the_peaks_that_it_needs(with_cache):
    run = with_cache(tensor_bf16_wgmma={"burst": 8e14})
    assert "50% of measured peak" in run.text
    assert "not measured" not in run.text
    assert run.report["devices"][0]["peaks"]["fp64"]["source"] == "ceiling"


def test_a_lower_bound_gives_way_to_the_ceiling(with_cache):
    run = with_cache(tensor_bf16_mma={"burst": 5e14, "lower_bound": True})
    assert "37% of the hardware ceiling" in run.text
    assert run.totals["peak_is_ceiling"]


def test_mma_settles_the_peak_where_nothing_is_faster(with_cache):
    run = with_cache(tensor_bf16_mma={"burst": 5e14})
    assert "80% of measured peak" in run.text
    assert run.report["notes"] == []


def test_a_kernel_far_above_its_peak_is_explained_and_not_clamped(with_cache):
    run = with_cache(tensor_bf16_wgmma={"burst": 2e14})
    assert "200% of measured peak" in run.text
    assert "run flopstat peak and profile again" in run.text


@pytest.mark.parametrize(
    ("nvml", "milliwatts", "megahertz", "source"),
    [
        ("on", 700_000, 1980, "measured"),
        ("on", 400_000, 1980, "ceiling"),
        ("on", 700_000, 1500, "ceiling"),
        ("on", 700_000, 2200, "ceiling"),
        ("power", 400_000, 1980, "measured"),
    ],
    ids=["same", "other-limit", "unlocked-since", "locked-since", "only-throttled"],
)
def test_cached_peaks_hold_only_at_their_clock_and_power_limit(
    with_cache, nvml, milliwatts, megahertz, source
):
    peaks = {"tensor_bf16_wgmma": {"burst": 8e14}, "fp32": {"burst": 6e13, "clock_hz": megahertz * 1e6}}
    run = with_cache(f"power_mw={milliwatts}", nvml, **peaks)
    assert run.report["devices"][0]["peaks"]["tensor_bf16"]["source"] == source


def test_a_kernel_that_writes_takes_the_peaks_of_writing_and_copying(with_cache):
    run = with_cache(
        more=["launch us=0.01 times=200"], dram_write={"burst": 3.2e12}, dram_copy={"burst": 2.8e12}
    )
    peaks = run.report["devices"][0]["peaks"]
    assert (peaks["dram_write"]["rate"], peaks["dram_copy"]["rate"]) == (3.2e12, 2.8e12)
