"""All that a query can read, each part as of one moment and cut down to the patients the viewer may see."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from functools import cached_property

from indexer.context.tagger import Tagger
from indexer.databases import Database
from indexer.index import Index
from indexer.models import kept_tagger
from indexer.patients import PatientTable, PatientView
from indexer.store.snapshot import NoteHeader, Snapshot, Totals
from indexer.terms import Term
from query_api.studies.shelf import Shelf
from query_api.synonyms.thesaurus import Thesaurus, thesaurus_of
from ranker.code_shapes import Code, System
from ranker.hierarchy import Hierarchy
from ranker.questions import own_hierarchy


class Sources:
    def __init__(
        self, index: Index, snapshot: Snapshot, shelf: Shelf, study: set[str] | None, open_views: ExitStack
    ) -> None:
        self.snapshot = snapshot
        self.shelf = shelf
        self._index, self._study, self._open_views = index, study, open_views
        self._counts: dict[tuple[Term, ...], dict[str, int]] = {}

    def may_see(self, patient_id: str) -> bool:
        return self._study is None or patient_id in self._study

    def visible(self, patient_ids: Iterable[str]) -> set[str]:
        return set(filter(self.may_see, patient_ids))

    @cached_property
    def everyone(self) -> set[str]:
        """Every patient with an indexed note."""
        return self.visible(self.snapshot.patient_ids())

    def note_counts(self, terms: Sequence[Term]) -> dict[str, int]:
        key = tuple(terms)
        if key not in self._counts:
            self._counts[key] = self.snapshot.patients_matching(terms, self._study)
        return self._counts[key]

    def note_total(self, terms: Sequence[Term], patients: Collection[str]) -> int:
        counts = self._counts.get(tuple(terms)) or self.snapshot.patients_matching(terms, patients)
        return sum(counts.get(patient, 0) for patient in patients)

    def headers(self, terms: Sequence[Term]) -> list[NoteHeader]:
        return [header for header in self.snapshot.headers_matching(terms) if self.may_see(header.patient_id)]

    @cached_property
    def thesaurus(self) -> Thesaurus:
        return thesaurus_of(self._index.folder)

    @cached_property
    def note_types(self) -> set[str]:
        return self.snapshot.note_types(self._study)

    @cached_property
    def totals(self) -> Totals:
        return self.snapshot.totals(self._study)

    @property
    def sections(self) -> Collection[str]:
        return self._tagger.section_names

    def section_under(self, heading: str) -> str:
        (annotation,) = self._tagger.annotate([f"{heading}:\nNormal."])
        return annotation.sentences[-1].section

    @cached_property
    def _tagger(self) -> Tagger:
        return kept_tagger(self._index.models.find(self.snapshot.info.profile))

    def own_hierarchy(self) -> Hierarchy | None:
        return own_hierarchy(self._index.models.find(self.snapshot.info.ranker))

    @cached_property
    def patients(self) -> PatientView:
        return self._open_views.enter_context(PatientTable(self._index.folder).view())

    @cached_property
    def birth_dates(self) -> dict[str, str]:
        return self.patients.birth_dates()

    @cached_property
    def codes(self) -> sqlite3.Connection:
        return self._open_views.enter_context(Database(self._index.folder, "codes").reading())

    @cached_property
    def recorded_codes(self) -> list[Code]:
        theirs = "?1 IS NULL OR patient_id IN (SELECT value FROM json_each(?1))"
        study = None if self._study is None else json.dumps(list(self._study))
        rows = self.codes.execute(f"SELECT DISTINCT system, code FROM codes WHERE {theirs}", (study,))
        return [Code(System(system), code) for system, code in rows]
