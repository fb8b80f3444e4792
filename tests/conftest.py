import os
import uuid

import pytest
from hypothesis import HealthCheck, settings

from tests.opensearch_node import BRIEF_RUN, started_node

pytest_plugins = ["tests.running_quickly"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# A developer's own settings must never point a test at real notes.
for variable in list(os.environ):
    if variable.startswith("CHARTSIFT_") and not variable.startswith("CHARTSIFT_TEST_"):
        del os.environ[variable]


@pytest.fixture(scope="session")
def own_node():
    """A node that this run started, and so may stop."""
    with started_node(BRIEF_RUN) as node:
        yield node


@pytest.fixture(scope="session")
def opensearch_url(request):
    return os.environ.get("CHARTSIFT_TEST_OPENSEARCH") or request.getfixturevalue("own_node").url


@pytest.fixture(scope="module", params=["sqlite", "opensearch"])
def new_store(request):
    """Makes `store=` values for fresh indexes, once for each kind of store."""
    if request.param == "sqlite":
        return lambda: None
    url = request.getfixturevalue("opensearch_url")
    return lambda: f"{url}/test-{uuid.uuid4().hex[:12]}"


@pytest.fixture
def embedded(tmp_path):
    """A workspace on SQLite, for what does not depend on the store."""
    from chartsift import Workspace

    with Workspace(tmp_path / "workspace") as opened:
        yield opened


@pytest.fixture
def workspace(new_store, tmp_path):
    from chartsift import Workspace

    with Workspace(tmp_path / "workspace", store=new_store()) as opened:
        yield opened
