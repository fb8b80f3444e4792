"""What the parts of the benchmark share: corpora, built indexes, and ways to time things."""

import json
import os
import shutil
import subprocess
import sys
import time
import urllib.request
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.speed.corpus import corpus

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
CHARTSIFT = [str(Path(sys.executable).with_name("chartsift"))]


class Figure(NamedTuple):
    """`ours / beside` is held against a target, if there is one."""

    measure: str
    ours: float
    unit: str
    beside: float | None = None
    beside_what: str = ""
    at_least: float | None = None
    at_most: float | None = None


class Run(NamedTuple):
    seconds: float
    megabytes: float
    """The peak memory of its largest process."""
    printed: str
    processor_seconds: float


def run(command, one_core=False, **options):
    def pin():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    began = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | ONE_THREAD,
        preexec_fn=pin if one_core else None,
        **options,
    )
    with process.stdout:
        printed = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    seconds = time.perf_counter() - began
    return Run(seconds, usage.ru_maxrss / 1024, printed, usage.ru_utime + usage.ru_stime)


def milliseconds(jobs, repeats, percentile=50):
    """For each list of calls, a percentile of their times. The lists take turns, so that noise falls on all."""
    times = [[] for _ in jobs]
    for repeat in range(-1, repeats):
        for calls in zip(*jobs, strict=True):
            for own, call in zip(times, calls, strict=True):
                began = time.perf_counter()
                call()
                if repeat >= 0:
                    own.append(time.perf_counter() - began)
    return [1000 * float(np.percentile(own, percentile)) for own in times]


def request(url, body=None, method=None, kind="json"):
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    asked = urllib.request.Request(url, data, {"Content-Type": f"application/{kind}"}, method=method)
    with urllib.request.urlopen(asked, timeout=600) as reply:
        return json.load(reply)


class Built(NamedTuple):
    folder: Path
    store: str
    run: Run

    @property
    def options(self):
        return ["--workspace", self.folder, "--store", self.store]


@dataclass
class Bench:
    data: Path
    folder: Path
    notes: int
    peers: str | None
    start_node: object
    baseline: str | None = None

    def corpus(self, size=None, copied=0.0):
        return corpus(self.data, self.folder, size or self.notes, copied)

    @cached_property
    def node(self):
        return self.start_node()

    def build(self, name, source, workers=1, opensearch=False):
        """A new index. With one worker on SQLite, all of the work is held to one core."""
        folder = self.folder / name
        shutil.rmtree(folder, ignore_errors=True)
        store = f"{self.node}/{name}-{time.time_ns()}" if opensearch else ""
        command = [*CHARTSIFT, "index", source, "--workers", workers, "--format", "json"]
        done = run([*command, "--workspace", folder, "--store", store], workers == 1 and not opensearch)
        self._record(name).write_text(json.dumps([store, done]))
        return Built(folder, store, done)

    @cached_property
    def sqlite(self):
        return self.kept("sqlite", self.corpus())

    @cached_property
    def opensearch(self):
        return self.kept("opensearch", self.corpus(), opensearch=True)

    def kept(self, name, source, **options):
        """The index of an earlier run in this folder, with the time that it took, or else a new one."""
        if self._record(name).exists():
            store, done = json.loads(self._record(name).read_text())
            if not store or store.startswith(f"{self.node}/"):
                return Built(self.folder / name, store, Run(*done))
        return self.build(name, source, **options)

    def _record(self, name):
        return self.folder / f"{name}.built.json"
