"""A real, throwaway OpenSearch node on loopback, installed from conda-forge.

`python -m tests.opensearch_node` keeps one running; set CHARTSIFT_TEST_OPENSEARCH to its address to reuse it.
"""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from tests.conda_forge import RUN_AS, installed

VERSION = os.environ.get("CHARTSIFT_TEST_OPENSEARCH_VERSION", "3.5.0")
JAVA = "openjdk 21.*" if VERSION.startswith("2.") else "openjdk"  # 2.x needs the Security Manager
START_SECONDS = 300
BRIEF_RUN = "-XX:TieredStopAtLevel=1"
"""Java's optimising compiler takes more of the processor than it saves in a few minutes of small requests."""

SETTINGS = """
{discovery}
network.host: 127.0.0.1
http.port: {http_port}
transport.port: {transport_port}
path.data: {folder}/data
path.logs: {folder}/logs
cluster.routing.allocation.disk.watermark.low: 150mb
cluster.routing.allocation.disk.watermark.high: 100mb
cluster.routing.allocation.disk.watermark.flood_stage: 50mb
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def install():
    prefix = installed(f"opensearch=={VERSION}", JAVA)
    for missing in ("plugins", "logs"):
        (prefix / "libexec/opensearch" / missing).mkdir(exist_ok=True)
    return prefix


def wait_until_ready(url, process, log):
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        try:
            urllib.request.urlopen(f"{url}/_cluster/health?wait_for_status=yellow", timeout=5).close()
        except OSError:
            time.sleep(0.5)
        else:
            return
    raise RuntimeError(f"OpenSearch did not start:\n{log.read_text()[-4000:]}")


class Node:
    """Keeps its address and its data when it is killed and started again."""

    def __init__(self, folder, discovery="discovery.type: single-node", transport_port=None, java_options=""):
        self._java_options = java_options
        self._prefix, self.folder, port = install(), folder, free_port()
        self._home = self._prefix / "libexec/opensearch"
        self.url = f"http://127.0.0.1:{port}"
        config = shutil.copytree(self._home / "config", folder / "config")
        (config / "opensearch.yml").write_text(
            SETTINGS.format(
                discovery=discovery,
                http_port=port,
                transport_port=transport_port or free_port(),
                folder=folder,
            )
        )
        options = config / "jvm.options"
        options.write_text(options.read_text().replace("logs/", f"{folder}/"))
        if RUN_AS:
            for path in (folder, *folder.rglob("*")):
                shutil.chown(path, RUN_AS["user"])
        self._process = None

    def start(self):
        environment = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_JAVA_HOME": str(self._prefix / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(self.folder / "config"),
            "OPENSEARCH_TMPDIR": str(self.folder),
            "OPENSEARCH_JAVA_OPTS": f"-Xms1g -Xmx1g {self._java_options}",
        }
        log = self.folder / "node.log"
        with log.open("w") as output:
            self._process = subprocess.Popen(
                [self._home / "bin/opensearch"],
                cwd=self.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **RUN_AS,
            )
        wait_until_ready(self.url, self._process, log)

    def kill(self):
        if self._process and self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()


@contextmanager
def started_node(java_options=""):
    with tempfile.TemporaryDirectory(prefix="chartsift-node-") as name:
        node = Node(Path(name), java_options=java_options)
        try:
            node.start()
            yield node
        finally:
            node.kill()


@contextmanager
def running_node():
    """Yields the node's address."""
    with started_node() as node:
        yield node.url


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with running_node() as address:
        print(address, flush=True)
        signal.pause()
