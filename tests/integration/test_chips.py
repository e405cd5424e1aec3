"""GPUs other than the H100, on the fakes and on made-up profiles."""

import json

import pytest
from made_up import kernel, write_process

STEPS = ["launch ffma=100", "launch kernel=of_bf16 module=tensor_samples bf16=4096000"] * 40
NO_REPLAY = ["--replay", "never"]
TENSOR_FLOP = 40 * 4096000
RTX_4090 = {"name": "NVIDIA GeForce RTX 4090", "uuid": "GPU-4090", "compute_capability": 89}
RTX_4090 |= {"multiprocessors": 128, "max_clock_hz": 2520e6, "dram_ceiling": 1008e9}


def figures(run):
    plain = run.kernel("plain")
    return plain["flop"]["fp32"], run.kernel("of_bf16")["flop"]["tensor_bf16"], plain["dram_bytes"]


def stored(workspace, wanted):
    (file,) = workspace.folder.glob("out/process-*")
    return [record for record in map(json.loads, file.read_text().splitlines()) if record["type"] == wanted]


@pytest.mark.parametrize("options", [[], NO_REPLAY, ["--count", "exact"]], ids=" ".join)
@pytest.mark.parametrize("chip", ["GA100", "AD102", "GB100", "GB112", "GB202"])
def test_a_bf16_product_needs_one_tensor_pass(fake, workspace, chip, options):
    run = fake(*STEPS, options=options, env={"FAKE_CHIP": chip, "FAKE_EPOCHS": "configs"})
    assert figures(run) == (8000, TENSOR_FLOP, 160_000)
    assert run.totals["relative_error"] < 0.01
    assert len((workspace.folder / "configs").read_text().split()) <= 3


@pytest.mark.parametrize(
    "names",
    [
        "dram__bytes_op_read dram__bytes_op_write",
        "lts__d_sectors_fill_sysmem lts__t_sectors_aperture_sysmem_op_write",
    ],
)
def test_bytes_are_read_by_the_names_that_cupti_lists(fake, names):
    env = {"FAKE_CHIP": "GB202", "FAKE_LISTED": names, "FAKE_UNLISTED": "dram__bytes_read"}
    assert figures(fake(*STEPS, env=env)) == (8000, TENSOR_FLOP, 160_000)


def test_without_any_name_for_bytes_the_flops_remain(fake):
    run = fake(*STEPS, env={"FAKE_CHIP": "GB202", "FAKE_UNLISTED": "dram__"})
    assert figures(run) == (8000, TENSOR_FLOP, None)


@pytest.mark.parametrize("fault", ["FAKE_UNLISTED", "FAKE_REFUSED", "FAKE_TWO_PASSES", "FAKE_NAN"])
def test_a_failed_pass_costs_only_itself(fake, fault):
    later = ["launch kernel=other ffma=7"] * 40
    run = fake(*STEPS, *later, options=NO_REPLAY, env={"FAKE_CHIP": "AD102", fault: "src_bf16"})
    assert figures(run) == (8000, None, 160_000)
    assert run.kernel("other")["flop"]["fp32"] == 560
    assert "The counters of the AD102 do not give some tensor_bf16 operations" in run.text


@pytest.mark.parametrize("options", [[], NO_REPLAY], ids=" ".join)
def test_without_the_instruction_pass_the_others_remain(fake, options):
    run = fake(*STEPS, options=options, env={"FAKE_CHIP": "AD102", "FAKE_UNLISTED": "op_ffma"})
    assert figures(run) == (None, TENSOR_FLOP, 160_000)


@pytest.mark.parametrize("options", [[], ["--count", "exact"]], ids=" ".join)
def test_an_unknown_chip_is_counted_by_the_names_of_others(fake, options):
    run = fake(*STEPS, options=options, env={"FAKE_CHIP": "GZ900"})
    assert figures(run) == (8000, TENSOR_FLOP, 160_000)
    assert "flopstat does not know the chip GZ900" in run.text


def test_an_unknown_tensor_type_leaves_tensor_counts_unsure(fake):
    run = fake(*STEPS, env={"FAKE_CHIP": "GZ900", "FAKE_LISTED": "sm__ops_path_tensor_src_fp2"})
    assert figures(run) == (8000, TENSOR_FLOP, 160_000)
    assert run.kernel("of_bf16")["relative_error"] > 0.99
    assert "tensor types that flopstat cannot count" in run.text


@pytest.mark.parametrize(
    ("counter", "rate", "sums_in_fp16", "percent", "bound"),
    [
        ("tensor_fp16", 163e12, False, 98.7, "compute"),
        ("tensor_fp16", 163e12, True, 49.3, "latency"),
        ("tensor_fp16", 320e12, False, 96.9, "compute"),
        ("tensor_fp8", 326e12, False, 98.7, "compute"),
        ("tensor_bf16", 163e12, True, 98.7, "compute"),
    ],
)
def test_a_geforce_has_a_roof_for_each_accumulator(workspace, counter, rate, sums_in_fp16, percent, bound):
    folder = write_process(
        workspace.folder / "out", [kernel("gemm", **{counter: rate * 1e-3})], device=RTX_4090
    )
    (file,) = folder.iterdir()
    if sums_in_fp16:
        file.write_text(file.read_text().replace('"half":', '"sums_in_fp16": true, "half":'))
    (row,) = workspace.report(folder)["kernels"]
    assert (row["percent_of_peak"], row["bound"]) == (pytest.approx(percent, abs=0.1), bound)


def test_the_accumulator_is_read_from_the_code(fake, workspace):
    fake(*(f"launch module=tensor_samples kernel={name}" for name in ["of_fp16", "of_fp16_acc16"]))
    sums = {record["symbol"]: record.get("sums_in_fp16", False) for record in stored(workspace, "kernel")}
    assert sums == {"of_fp16": False, "of_fp16_acc16": True}


@pytest.mark.parametrize(
    ("name", "prefix"), [("NVIDIA H100 80GB HBM3 MIG 1g.10gb", "MIG-"), ("NVIDIA H100", "GPU-")]
)
def test_a_mig_slice_has_its_own_kind_of_uuid(fake, name, prefix):
    run = fake("launch", env={"FAKE_NAME": name})
    assert run.report["devices"][0]["uuid"] == prefix + "fafafafa-fafa-fafa-fafa-fafafafafafa"


def test_a_gpu_on_nvlink_gets_no_pcie_ceiling(fake, workspace):
    fake("launch", "sleep ms=300", env={"FAKE_NVML": "on", "FAKE_LINK": "nvlink"})
    (device,) = stored(workspace, "device")
    assert "energy" in device["vitals"]
    assert "link_ceiling" not in device["vitals"]
