"""A real, throwaway OpenSearch node on loopback, installed from conda-forge.

`python -m tests.opensearch_node` keeps one running; set CHARTSIFT_TEST_OPENSEARCH to its address to reuse it.
"""

import asyncio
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

import rattler
from filelock import FileLock

VERSION = os.environ.get("CHARTSIFT_TEST_OPENSEARCH_VERSION", "3.5.0")
JAVA = "openjdk 21.*" if VERSION.startswith("2.") else "openjdk"  # 2.x needs the Security Manager
START_SECONDS = 300
# OpenSearch refuses to run as root, so it is installed where another user can read it.
PREFIX = Path(tempfile.gettempdir(), f"chartsift-opensearch-{VERSION}-{os.getuid()}")
RUN_AS = {"user": "nobody", "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}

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


async def download():
    records = await rattler.solve(
        ["conda-forge"], [f"opensearch=={VERSION}", JAVA], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, PREFIX, show_progress=False)


def install():
    home = PREFIX / "libexec/opensearch"
    PREFIX.mkdir(exist_ok=True)
    if PREFIX.stat().st_uid != os.getuid():
        raise RuntimeError(f"{PREFIX} belongs to another user; remove it or set TMPDIR")
    with FileLock(PREFIX / "install.lock"):
        if not (PREFIX / "installed").exists():
            asyncio.run(download())
            for missing in ("plugins", "logs"):
                (home / missing).mkdir(exist_ok=True)
            (PREFIX / "installed").touch()
    return home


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

    def __init__(self, folder, discovery="discovery.type: single-node", transport_port=None):
        self._home, self.folder, port = install(), folder, free_port()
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
            "OPENSEARCH_JAVA_HOME": str(PREFIX / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(self.folder / "config"),
            "OPENSEARCH_TMPDIR": str(self.folder),
            "OPENSEARCH_JAVA_OPTS": "-Xms1g -Xmx1g",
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
def started_node():
    with tempfile.TemporaryDirectory(prefix="chartsift-node-") as name:
        node = Node(Path(name))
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
