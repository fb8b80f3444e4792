"""What one server keeps between requests."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from query_api.queries import Queries
from query_api.web.gate import Gate
from query_api.web.metrics import Metrics
from query_api.web.openapi import openapi
from query_api.web.routes import Route
from query_api.web.settings import Settings
from query_api.web.tickets import Tickets


class Site:
    def __init__(self, queries: Queries, settings: Settings, routes: Sequence[Route]) -> None:
        self.settings = settings
        self.routes = routes
        self.gate = Gate(queries.desk, settings)
        self.tickets = Tickets()
        self.metrics = Metrics(queries.desk.index)

    @cached_property
    def openapi(self) -> dict[str, Any]:
        return openapi(self.routes)
