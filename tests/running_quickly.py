"""A pytest plugin that shortens the whole suite without changing what any test checks."""

import gc
import os
import shutil
import sys
from pathlib import Path

import pytest

from chartsift.indexer.workspace.models import ModelCopies, shipped_models

MEMORY = Path("/dev/shm")
ROOM_NEEDED = 8 * 2**30
OPENSEARCH = "opensearch"
SLOWEST_FIRST = (
    "tests/browser/",
    "tests/indexer/ingest/",
    "tests/query_api/web/",
    "tests/indexer/context/test_learning_keeps_tags.py",
    "tests/indexer/maintenance/",
    "tests/chartsift/",
    "tests/tools/",
    "tests/ranker/",
    "tests/docs/",
)


def pytest_configure():
    # Hundreds of workspaces are made, and a disk would spend most of their time in fsync.
    has_room = MEMORY.is_dir() and shutil.disk_usage(MEMORY).free > ROOM_NEEDED
    if has_room and not os.statvfs(MEMORY).f_flag & os.ST_NOEXEC:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", str(MEMORY))
    # Or each process that a test starts compiles chartsift again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Under `--dist loadgroup`, one worker takes all that needs OpenSearch, so only one node is started."""
    if hasattr(config, "workerinput"):
        for item in items:
            item.add_marker(pytest.mark.xdist_group(group_of(item)))


def group_of(item):
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    is_named = any(isinstance(each, str) and each == OPENSEARCH for each in parameters)
    needs_node = is_named or {"opensearch_url", "own_node"}.intersection(item.fixturenames)
    return OPENSEARCH if needs_node else item.location[0]


def starting_order(item):
    slow = (number for number, start in enumerate(SLOWEST_FIRST) if item.nodeid.startswith(start))
    return group_of(item) != OPENSEARCH, next(slow, len(SLOWEST_FIRST))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_finish(session):
    if hasattr(session.config, "workerinput"):
        session.items.sort(key=starting_order)
    gc.freeze()  # or every full collection goes through all of torch, spaCy and the tests


def shipped_or_copy(copies, name, find=ModelCopies.find):
    """Models are cached by folder, and each workspace has its own copy. A command's process still loads the copy."""
    return shipped_models().get(name) or find(copies, name)


@pytest.fixture(scope="session", autouse=True)
def shipped_models_loaded_once():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ModelCopies, "find", shipped_or_copy)
        yield
