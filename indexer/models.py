"""A workspace's own copies of the models that its index was built with, named by fingerprint.

An upgrade that ships new models therefore never changes what an existing index means.
"""

import hashlib
import shutil
import tempfile
from functools import lru_cache
from pathlib import Path

from indexer.context.tagger import SHIPPED_PROFILE, load_tagger
from indexer.folder import PRIVATE_FILE, PRIVATE_FOLDER
from ranker.compact import SHIPPED_RANKER
from ranker.errors import ChartsiftError
from ranker.loading import load_ranker

_LOADED_MODELS = 2

kept_tagger = lru_cache(_LOADED_MODELS)(load_tagger)
kept_ranker = lru_cache(_LOADED_MODELS)(load_ranker)


def _files(folder: Path) -> list[Path]:
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


def fingerprint(folder: Path) -> str:
    digest = hashlib.sha256()
    for name in _files(folder):
        with (folder / name).open("rb") as file:
            digest.update(name.as_posix().encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


class ModelShelf:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, model: Path) -> str:
        """Copy a model in, and return its fingerprint."""
        name = fingerprint(model)
        if not (self._folder / name).exists():
            self._folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
            draft = Path(tempfile.mkdtemp(dir=self._folder))
            for file in _files(model):
                (draft / file).parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
                shutil.copyfile(model / file, draft / file).chmod(PRIVATE_FILE)
            draft.rename(self._folder / name)
        return name

    def find(self, name: str) -> Path:
        if name.isalnum() and (self._folder / name).is_dir():
            return self._folder / name
        # A workspace that only reads another's OpenSearch index has no copies.
        for shipped in (SHIPPED_RANKER, SHIPPED_PROFILE):
            if fingerprint(shipped) == name:
                return shipped
        raise ChartsiftError(
            f"The index was built with model {name}, which is not in {self._folder}. "
            "Use the workspace that built the index, or copy that model's folder from it."
        )
