"""What each release stored: see write_archive.py."""

import json
import shutil
import tarfile
import uuid
from pathlib import Path

import pytest
from opensearchpy import OpenSearch

from chartsift import Workspace


def _unpacked(name, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released") / name
    with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz")) as packed:
        packed.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="session")
def format1(tmp_path_factory):
    return _unpacked("format1", tmp_path_factory)


@pytest.fixture(scope="session")
def format2(tmp_path_factory):
    return _unpacked("format2", tmp_path_factory)


@pytest.fixture(params=["format1", "format2"])
def archive(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["sqlite", "opensearch"])
def kind(request):
    return request.param


@pytest.fixture
def answers(archive, kind):
    """As the released code gave them."""
    return json.loads((archive / "answers.json").read_bytes())[kind]


@pytest.fixture
def released(archive, kind, tmp_path, request):
    """A released workspace, on each store."""
    folder = shutil.copytree(archive / kind, tmp_path / "workspace")
    store = _replayed(archive, request.getfixturevalue("opensearch_url")) if kind == "opensearch" else ""
    with Workspace(folder, store) as workspace:
        yield workspace


def _replayed(archive, url):
    name, client = f"test-{uuid.uuid4().hex[:12]}", OpenSearch(url, timeout=120)
    for method, arguments in json.loads((archive / "requests.json").read_text().replace(archive.name, name)):
        getattr(client if method == "bulk" else client.indices, method)(**arguments)
    client.indices.refresh(index=f"{name}.*")
    return f"{url}/{name}"
