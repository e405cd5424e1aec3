"""`flopstat report` on profiles that were recorded on an H100."""

import json
import re
import shutil

import pytest
from recorded_llama import recorded_llama

FLOP_KEYS = ["fp64", "fp32", "fp16"] + [f"tensor_{t}" for t in ["fp64", "tf32", "fp16", "bf16", "fp8", "fp4"]]


@pytest.fixture
def stored(workspace):
    """The process's file in a copy of the demo's profile, in the folder "demo"."""
    shutil.copytree(workspace.data / "demo-h100", workspace.folder / "demo")
    (file,) = (workspace.folder / "demo").glob("*.jsonl")
    return file


def report(workspace, *words):
    return workspace.run(workspace.flopstat, "report", *words)


def test_the_demos_counts_are_the_analytic_ones(workspace):
    kernels = {row["name"]: row for row in workspace.report(workspace.data / "demo-h100")["kernels"]}
    for name in ["matmul_naive", "matmul_tiled"]:
        assert kernels[name]["launches"] == 20
        assert kernels[name]["instructions"]["ffma"] == 20 * 2048**3
        assert kernels[name]["flop"] == dict.fromkeys(FLOP_KEYS, 0) | {"fp32": 20 * 2 * 2048**3}
    assert kernels["geometric_series<double>"]["flop"]["fp64"] == 2048**2 * 2 * 4096
    assert kernels["geometric_series<double>"]["basis"] == "exact"
    assert "compiler may have removed" in kernels["fill"]["hint"]


def test_percent_of_peak_is_the_time_at_peak_over_the_time_taken(workspace):
    result = workspace.report(workspace.data / "gpt2-h100")
    peaks = result["devices"][0]["peaks"]
    for kernel in result["kernels"]:
        if kernel["basis"] == "uncounted":
            assert kernel["percent_of_peak"] is None
            continue
        at_peak = sum(count / peaks[key]["rate"] for key, count in kernel["flop"].items() if count)
        assert kernel["percent_of_peak"] == pytest.approx(100 * at_peak / kernel["seconds"], rel=1e-4)


def test_gpt2_totals_match_the_log_of_every_launch(workspace):
    result = workspace.report(workspace.data / "gpt2-h100")
    totals, times = result["totals"], [kernel["seconds"] for kernel in result["kernels"]]
    assert (result["schema"], result["complete"], result["processes"]) == (1, True, 1)
    assert totals["flop"]["tensor_bf16"] / 200 == pytest.approx(1.3544e13, rel=0.001)
    assert totals["flop"]["fp32"] / 200 == pytest.approx(9.6e10, rel=0.01)
    assert totals["launches"] == sum(kernel["launches"] for kernel in result["kernels"])
    assert totals["gpu_seconds"] == pytest.approx(sum(times))
    assert times == sorted(times, reverse=True)


@pytest.mark.parametrize("name", ["demo-h100", "gpt2-h100", "training-h100", "bounds-h100", "estimate-h100"])
def test_the_text_fits_80_columns(workspace, name):
    workspace.folder = workspace.data
    assert max(map(len, report(workspace, name, "--top", "0").stdout.splitlines())) <= 80


def test_the_readme_shows_the_recorded_report(workspace):
    readme = (workspace.data.parent.parent / "README.md").read_text()
    (shown,) = re.findall(r"^```text\n(.*?)^```", readme, re.MULTILINE | re.DOTALL)
    assert shown.count("\n") > 10
    assert shown in report(workspace, recorded_llama(workspace, "train"), "--top", "6").stdout
    roofline = report(workspace, workspace.data / "training-h100", "--format", "svg").stdout
    assert roofline == (workspace.data.parent.parent / "docs" / "roofline.svg").read_text()


def test_details_give_instructions_and_bytes(workspace, stored):
    lines = [line.split() for line in report(workspace, "demo", "--details").stdout.splitlines()]
    assert ["ffma", "171,798,691,840", "instructions"] in lines
    assert ["FP64", "34,359,738,368", "FLOPs,", "exact"] in lines
    assert sum(line[:1] == ["DRAM"] for line in lines) == 5


@pytest.mark.parametrize(
    "resave",
    [lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text, lambda text: text + "\n\n"],
    ids=["crlf", "bom", "blank_lines"],
)
def test_a_file_saved_by_an_editor_reads_the_same(workspace, stored, resave):
    before = workspace.report("demo")
    stored.write_bytes(resave(stored.read_text()).encode())
    assert workspace.report("demo") == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "", "is empty"),
        (lambda text: text[:-40], "cut short or damaged"),
        (lambda text: "".join(text.splitlines(keepends=True)[:8]), "cut short or damaged"),
        (lambda text: text.replace('"format":1', '"format":99'), "upgrade it"),
        (lambda text: text.replace('"launches":20', '"launches":-1'), "'launches' must be a whole number"),
        (lambda text: text.replace('"kernel":2', '"kernel":77'), "kernel 77 has not been defined"),
        (lambda text: text.replace('"grid":[', '"grid":[1,'), "'grid' must have three sizes"),
        (lambda text: text.replace('"shared_bytes":0', '"shared_bytes":4294967296'), "is too large"),
        (lambda text: text.replace('"overhead_removed":0', '"overhead_removed":1e300'), "is too large"),
        (lambda text: text.replace('"overhead_removed":0', '"overhead_removed":1e-999'), "damaged"),
        (lambda text: '{"some": "other tool"}\n', "line 1: this is not a flopstat profile"),
        (lambda text: text + "[" * 10**6, "nested over 16 deep"),
        (lambda text: '{"a":[' + "0," * 2**20 + "0]}", "over 1048576 values"),
        (lambda text: "\0" * (2**26 + 1), "line 1: it has a line over 64 MiB long"),
    ],
)
def test_a_damaged_file_is_refused_with_its_name_and_the_cause(workspace, stored, damage, message):
    stored.write_text(damage(stored.read_text()))
    run = report(workspace, "demo")
    assert (run.status, run.stdout) == (2, "")
    assert stored.name in run.stderr
    assert message in run.stderr


@pytest.mark.parametrize("length", [4095, 4096, 4097, 8190, 10**6])
@pytest.mark.parametrize("ending", ["", "\n"])
def test_lines_of_any_length_are_read_whole(workspace, stored, length, ending):
    before = workspace.report("demo")
    stored.write_text("\n".join(line.rjust(length) for line in stored.read_text().splitlines()) + ending)
    assert workspace.report("demo") == before


def test_one_damaged_file_does_not_lose_the_others(workspace, stored):
    whole = workspace.report("demo")
    stored.with_name("process-other-1.flopstat.jsonl").write_text("{")
    result = workspace.report("demo")
    assert result["kernels"] == whole["kernels"]
    assert not result["complete"]
    assert "process-other-1" in result["notes"][0]


def test_damaged_peaks_give_way_to_the_labelled_ceiling(workspace, stored):
    stored.with_name("flopstat-peaks.json").write_text("[")
    result = workspace.report("demo")
    assert result["totals"]["peak_is_ceiling"]
    assert "flopstat-peaks.json is damaged" in result["notes"][0]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nowhere"], "nowhere: No such file or directory"),
        (["."], "holds no flopstat profile"),
        ([__file__], "give the profile's folder"),
        (["demo", "--format", "yaml"], "expected text or json"),
        ([], "one profile folder"),
    ],
)
def test_a_bad_request_names_its_cause(workspace, stored, words, message):
    run = report(workspace, *words)
    assert run.status == 2
    assert message in run.stderr


def test_a_kernels_name_cannot_drive_the_terminal(workspace, stored):
    name = "\x1b[2Jwipe"
    stored.write_text(re.sub(r'"_ZN\w+fill\w+"', lambda _: json.dumps(name), stored.read_text()))
    text = report(workspace, "demo", "--details").stdout
    assert "\x1b" not in text
    assert r"\x1b[2Jwipe" in text
    assert workspace.report("demo")["kernels"][-1]["name"] == name


@pytest.mark.parametrize("name", ["flopstat-job.json", "flopstat-peaks.json", "flopstat-peaks-GPU-0.json"])
@pytest.mark.parametrize("text", ["[" * 10**6 + "]" * 10**6, None], ids=["nested", "folder"])
def test_a_side_file_that_cannot_be_read_is_named_and_left_out(workspace, name, text):
    folder = shutil.copytree(workspace.data / "gpt2-h100", workspace.folder / "job")
    (folder / name).unlink(missing_ok=True)
    if text is None:
        (folder / name).mkdir()
    else:
        (folder / name).write_text(text)
    assert workspace.report("job")["notes"] == [f"Left out: job/{name} is damaged."]
