"""The HTTP API: the same questions and the same objects as in Python, behind a token."""

import hmac
import logging
import traceback
from dataclasses import asdict
from http import HTTPStatus
from typing import Any

from flask import Flask, Response, jsonify, request
from pydantic import BaseModel, ConfigDict, ValidationError
from werkzeug.exceptions import HTTPException, Unauthorized

from indexer.store.info import EmptyIndexError, StoreError
from query_api.evidence.ranking import ATTENTION
from query_api.evidence.record import UnknownPatientError
from query_api.language.errors import QueryError
from query_api.queries import Queries
from ranker.errors import ChartsiftError

MAX_REQUEST_BYTES = 1_000_000
LOOPBACK = "127.0.0.1"

_log = logging.getLogger("chartsift")
_KINDS: dict[type[ChartsiftError], tuple[int, str]] = {
    UnknownPatientError: (HTTPStatus.NOT_FOUND, "unknown_patient"),
    EmptyIndexError: (HTTPStatus.CONFLICT, "empty_index"),
    StoreError: (HTTPStatus.SERVICE_UNAVAILABLE, "store_unavailable"),
}


class CohortRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    query: str


class SearchRequest(CohortRequest):
    top: int = 20


class EvidenceRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    patient_id: str
    query: str | list[str]
    top: int = 20
    before: str | None = None
    ranker: str = ATTENTION


def create_app(queries: Queries, token: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    # Checking Host keeps a web page from reaching this port by rebinding its own name to loopback.
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, TRUSTED_HOSTS=[LOOPBACK, "localhost"])

    @app.before_request
    def require_token() -> None:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        is_valid = scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), token.encode())
        if request.endpoint != "health" and not is_valid:
            raise Unauthorized("Send the header Authorization: Bearer TOKEN.")

    @app.after_request
    def keep_private(response: Response) -> Response:
        response.headers.update({"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"})
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            response.headers["WWW-Authenticate"] = "Bearer"
        return response

    @app.get("/health")
    def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.post("/api/v1/cohort")
    def cohort() -> dict[str, Any]:
        return asdict(queries.cohort(**_body(CohortRequest)))

    @app.post("/api/v1/report")
    def report() -> dict[str, Any]:
        return asdict(queries.report(**_body(CohortRequest)))

    @app.post("/api/v1/search")
    def search() -> dict[str, Any]:
        return asdict(queries.search(**_body(SearchRequest)))

    @app.post("/api/v1/evidence")
    def evidence() -> dict[str, Any]:
        return asdict(queries.evidence(**_body(EvidenceRequest)))

    app.register_error_handler(Exception, _explain)
    return app


def _body(shape: type[BaseModel]) -> dict[str, Any]:
    return shape.model_validate_json(request.get_data()).model_dump()


def _explain(error: Exception) -> tuple[Response, int]:
    if isinstance(error, QueryError):
        return _failure(HTTPStatus.BAD_REQUEST, "bad_query", str(error), position=error.position)
    if isinstance(error, ChartsiftError):
        return _failure(*_KINDS.get(type(error), (HTTPStatus.BAD_REQUEST, "bad_request")), str(error))
    if isinstance(error, ValidationError):
        faults = (
            f"{'.'.join(map(str, fault['loc'][:1])) or 'body'}: {fault['msg']}" for fault in error.errors()
        )
        return _failure(HTTPStatus.BAD_REQUEST, "bad_request", "; ".join(faults))
    if isinstance(error, HTTPException) and error.code:
        return _failure(error.code, error.name.lower().replace(" ", "_"), str(error.description))
    # An exception's message may quote a note or a query, so only its type and place are logged.
    _log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return _failure(
        HTTPStatus.INTERNAL_SERVER_ERROR, "internal_error", "The request failed. See the server's log."
    )


def _failure(status: int, code: str, message: str, **details: int) -> tuple[Response, int]:
    return jsonify(error={"code": code, "message": message, **details}), status
