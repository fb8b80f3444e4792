"""Three real nodes, four shards and a replica, with a node killed during a load and another during queries."""

import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle
from pathlib import Path

import chartsift
from benchmarks.speed.bench import CHARTSIFT, ONE_THREAD, Built, Figure, request
from benchmarks.speed.corpus import LONG_PATIENTS
from benchmarks.speed.indexing import digest
from tests.opensearch_node import Node, free_port

NOTES = 3000
LAYOUT = {"CHARTSIFT_STORE_SHARDS": "4", "CHARTSIFT_STORE_REPLICAS": "1"}
QUERY_SECONDS = 30
QUESTIONS = [
    lambda workspace: workspace.cohort("pain"),
    lambda workspace: workspace.cohort("hypertension AND NOT negated:diabet*"),
    lambda workspace: workspace.report("fever WITHIN 90 DAYS BEFORE pneumonia"),
    lambda workspace: workspace.search("heart NEAR enlarged"),
    lambda workspace: workspace.evidence(LONG_PATIENTS[0], "stroke"),
]


@contextmanager
def _three_nodes():
    ports = [free_port() for _ in range(3)]
    with ExitStack() as stack:
        nodes = []
        for port in ports:
            discovery = (
                f"node.name: node{port}\n"
                f"discovery.seed_hosts: {json.dumps([f'127.0.0.1:{each}' for each in ports])}\n"
                f"cluster.initial_cluster_manager_nodes: {json.dumps([f'node{each}' for each in ports])}"
            )
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="chartsift-node-")))
            nodes.append(Node(folder, discovery, port))
            stack.callback(nodes[-1].kill)
        with ThreadPoolExecutor() as pool:  # none is ready before the cluster has formed
            list(pool.map(Node.start, nodes))
        _wait_until_green(nodes[0])
        yield nodes


def _wait_until_green(node):
    request(f"{node.url}/_cluster/health?wait_for_status=green&wait_for_nodes=3&timeout=300s")


def _stored(node):
    with suppress(OSError):
        return request(f"{node.url}/notes*/_count")["count"]
    return 0


def _load_losing_a_node(bench, nodes, built):
    """How many runs it took."""
    command = list(map(str, [*CHARTSIFT, "index", bench.corpus(NOTES), *built.options]))
    options = {"env": os.environ | ONE_THREAD | LAYOUT, "stdout": subprocess.DEVNULL}
    with subprocess.Popen(command, **options) as first:
        while _stored(nodes[0]) < NOTES // 3:
            assert first.poll() is None, "the load ended before a node could be killed"
            time.sleep(0.2)
        nodes[1].kill()
    if first.returncode:
        subprocess.run(command, check=True, **options)
    return 1 + bool(first.returncode)


def _ask_losing_a_node(workspace, node, right):
    outcomes, until = Counter(), time.monotonic() + QUERY_SECONDS

    def client(_):
        for ask, answer in cycle(zip(QUESTIONS, right, strict=True)):
            if time.monotonic() > until:
                return
            try:
                outcome = "right" if ask(workspace) == answer else "wrong"
            except chartsift.StoreError:
                outcome = "refused"
                time.sleep(0.1)
            with counting:
                outcomes[outcome] += 1

    counting = threading.Lock()
    threading.Timer(QUERY_SECONDS / 3, node.kill).start()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(client, range(4)))
    return outcomes


def cluster(bench):
    single = bench.build("single-node", bench.corpus(NOTES), opensearch=True)
    with chartsift.Workspace(single.folder, single.store) as workspace:
        right = [ask(workspace) for ask in QUESTIONS]
    with _three_nodes() as nodes:
        hosts = ",".join(node.url.removeprefix("http://") for node in nodes)
        built = Built(bench.folder / "cluster", f"http://{hosts}/notes", None)
        shutil.rmtree(built.folder, ignore_errors=True)
        runs = _load_losing_a_node(bench, nodes, built)
        assert digest(built) == digest(single), "the cluster holds other notes than a single node"
        yield Figure("Three nodes, one killed mid-load: runs to equal a single node's index", runs, "")
        nodes[1].start()
        _wait_until_green(nodes[0])
        with chartsift.Workspace(built.folder, built.store) as workspace:
            outcomes = _ask_losing_a_node(workspace, nodes[0], right)
            assert [ask(workspace) for ask in QUESTIONS] == right
    total = f"of {outcomes.total():,}"
    yield Figure("Three nodes, one killed mid-query: loud failures", outcomes["refused"], total)
    yield Figure(
        "Three nodes, one killed mid-query: answers unlike a single node's", outcomes["wrong"], total
    )
