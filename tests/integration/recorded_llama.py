"""The recorded profiles of a small Llama, which are stored compressed."""

import lzma
import shutil


def recorded_llama(workspace, name):
    folder = workspace.folder / name
    folder.mkdir()
    text = lzma.decompress((workspace.data / "llama-h200" / f"{name}.jsonl.xz").read_bytes())
    (folder / "process-0.flopstat.jsonl").write_bytes(text)
    shutil.copy(workspace.data / "llama-h200" / "flopstat-peaks.json", folder)
    return folder
