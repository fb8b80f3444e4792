"""Imported by the server that forks the processes of crashing.py, so that none of them loads the shipped models."""

import tempfile
from pathlib import Path

from chartsift import Workspace
from chartsift.indexer.maintenance import changes, restoring  # noqa: F401
from chartsift.indexer.workspace.models import ModelCopies
from tests.notes import index, note
from tests.running_quickly import shipped_or_copy

ModelCopies.find = shipped_or_copy
with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder, "workspace"), "") as workspace:
    index(workspace, note("p0", "Has cough. No fever on day 1."))
