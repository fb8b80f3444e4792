import os
import uuid

import pytest
from hypothesis import HealthCheck, settings

from tests.opensearch_node import running_node

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# A developer's own settings must never point a test at real notes.
for variable in ("CHARTSIFT_STORE", "CHARTSIFT_WORKSPACE", "CHARTSIFT_TOKEN"):
    os.environ.pop(variable, None)


@pytest.fixture(scope="session")
def opensearch_url():
    if running := os.environ.get("CHARTSIFT_TEST_OPENSEARCH"):
        yield running
    else:
        with running_node() as url:
            yield url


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
