"""Users, tokens and sessions have a folder of their own, where opt-outs and merges do not reach."""

from pathlib import Path

from indexer.databases import Database, DatabaseError
from indexer.folder import PRIVATE_FOLDER


def access_database(workspace: Path) -> Database:
    folder = workspace / "access"
    try:
        folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
    except OSError as error:
        raise DatabaseError(f"{folder} cannot be used: {error.strerror}.") from None
    return Database(folder, "access")
