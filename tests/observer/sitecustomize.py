"""Loaded by every Python process in a sandbox, to report on it and to hold it at a chosen file.

It logs each file that is moved into place and each reading of a model's configuration. A file
``hold`` with a pattern stops the first process that is about to finish a matching file, and is
renamed ``held``; the process goes on when that is removed.
"""

import json
import os
import sys
import time
from fnmatch import fnmatch
from pathlib import Path

FOLDER = Path(os.environ["OBSERVER"])


def log(kind, file):
    event = {
        "kind": kind,
        "file": file,
        "pid": os.getpid(),
        "title": Path("/proc/self/cmdline").read_text().strip("\0 "),
        "node": os.environ.get("OBSERVED_NODE"),
        "gpu": os.environ.get("CUDA_VISIBLE_DEVICES"),
    }
    with (FOLDER / "events").open("a") as events:
        events.write(json.dumps(event) + "\n")


def wait_if_held(file):
    try:
        pattern, after = json.loads((FOLDER / "hold").read_text())
        beside = sum(fnmatch(str(other), pattern) for other in Path(file).parent.iterdir())
        if not fnmatch(file, pattern) or beside < after:
            return
        (FOLDER / "hold").rename(FOLDER / "held")
    except FileNotFoundError:
        return
    log("held", file)
    while (FOLDER / "held").exists():
        time.sleep(0.05)


def observe(event, arguments):
    if event == "os.rename" and "/equiplex-work/" in str(arguments[0]):
        wait_if_held(str(arguments[1]))
        log("wrote", str(arguments[1]))
    elif event == "open" and str(arguments[0]).endswith("/config.json"):
        log("loaded", str(arguments[0]))


sys.addaudithook(observe)
