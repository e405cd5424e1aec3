"""The kernels of tests/data/lined.cu, and profiles of them."""

import json
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "data" / "lined.cu"
LINES = SOURCE.read_text().splitlines()
MARKUP = '<b>"double" | `x`</b>'
ONE_BLOCK = "launch module=lined kernel=one_block ffma=400 dfma=100"
THREE_LOOPS = "launch module=lined kernel=three_loops ffma=1000 dfma=30"


def line_of(comment):
    (number,) = (number for number, text in enumerate(LINES, 1) if text.endswith(f"// {comment}"))
    return number


def place(comment):
    return f"lined.cu:{line_of(comment)}"


def change_source_records(folder, change):
    (file,) = folder.glob("*.jsonl")
    records = [json.loads(line) for line in file.read_text().splitlines()]
    for record in records:
        if record["type"] == "source":
            change(record)
    file.write_text("".join(json.dumps(record) + "\n" for record in records))


def point_at(folder, path):
    """Makes the profile name another file, with the same digest."""
    change_source_records(folder, lambda record: record["files"][0].update(path=str(path)))
