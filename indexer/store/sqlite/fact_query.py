"""A fact's keys as FTS5 tokens, and the facts, sentences and notes that terms on facts find."""

import json
import re
import sqlite3
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import count, filterfalse
from string import ascii_lowercase, digits
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chartsift.core.batches import batches
from chartsift.indexer.format.facts import COMMON_MARKS, Bound, FactTerm, IndexedFact, is_mark
from chartsift.indexer.store.snapshot import SentenceCount, Shape
from chartsift.indexer.store.sqlite.fact_runs import Integers, integers, note_runs, sentence_runs

_TOKEN_CHARACTERS = f"{ascii_lowercase}{digits} ~#:._=+/-"
_NO_TOKEN_CHARACTER = re.compile(f"[^{re.escape(_TOKEN_CHARACTERS)}]")
_KEYS_AT_ONCE = 24
"""FTS5 looks at every branch of an OR for each match, so a long one is asked in parts."""
_REMEMBERED_KEYS = 200_000
_SHAPE = 1 << 26
"""More than any sentence has words."""
_BITS = {key: 1 << place for place, key in enumerate(COMMON_MARKS)}
_ROWS_OF_EACH = (
    """SELECT (SELECT json_group_array(rowid) FROM fact_keys WHERE fact_keys MATCH '"' || value || '"') """
    "FROM json_each(?)"
)


def fact_tokens(keys: Iterable[str]) -> str:
    """Escaped where the tokenizer would split a key or fold its case."""
    return _NO_TOKEN_CHARACTER.sub(lambda found: f"%{ord(found[0]):x}%", " ".join(keys))


def fact_rows(first: int, facts: Sequence[IndexedFact]) -> list[tuple[int, str]]:
    """Row ids and tokens. The commonest marks are bits of the row id, since NOT reads all of a key's rows."""
    step, is_plain, written = 1 << len(_BITS), frozenset(_BITS).isdisjoint, " ".join
    rows = [
        (row_id, written(keys))
        if is_plain(keys)
        else (row_id | _bits(keys), written(filterfalse(_BITS.__contains__, keys)))
        for row_id, (_, keys, _) in zip(count(first * step, step), facts)
    ]
    if "".join([keys for _, keys in rows]).encode().translate(None, _TOKEN_CHARACTERS.encode()):
        return [(row_id, fact_tokens([keys])) for row_id, keys in rows]
    return rows


class _Sentences(NamedTuple):
    """Those with a matching fact, as columns."""

    notes: Integers
    numbers: Integers
    shapes: Integers
    """Each as one number."""


class FactReader:
    """Within one snapshot."""

    def __init__(self, connection: sqlite3.Connection, generation: str) -> None:
        self._connection, self._generation = connection, generation
        self._of_key: dict[str, Integers] = {}
        self._of_clause: dict[frozenset[str], Integers] = {}
        self._found: dict[FactTerm, Integers] = {}
        self._found_owners: dict[tuple[FactTerm, ...], tuple[Integers, Integers, Integers]] = {}
        self._found_sentences: dict[tuple[FactTerm, ...], _Sentences] = {}
        self._owners, self._places = note_runs(connection), sentence_runs(connection)

    def notes(self, terms: Sequence[FactTerm]) -> tuple[Integers, Integers]:
        """The row ids of the notes, each once, and those of their patients."""
        _, notes, patients = self._with_owners(terms)
        firsts = _run_starts(notes) & (notes != 0)
        return notes[firsts], patients[firsts]

    def shapes(self, terms: Sequence[FactTerm]) -> dict[Shape, int]:
        codes, counts = np.unique(self._all_sentences(terms).shapes, return_counts=True)
        return {divmod(code, _SHAPE): n for code, n in zip(codes.tolist(), counts.tolist(), strict=True)}

    def sentences(
        self, terms: Sequence[FactTerm], shapes: Collection[Shape] | None, patients: Integers | None
    ) -> list[SentenceCount]:
        found = self._all_sentences(terms) if patients is None else self._sentences_of(terms, patients)
        if shapes is not None:
            wanted = np.isin(found.shapes, [n * _SHAPE + words for n, words in shapes])
            found = _Sentences._make(column[wanted] for column in found)
        names = self._connection.execute(
            "SELECT patient_id, source, note_id FROM json_each(?) CROSS JOIN notes ON notes.id = value",
            (json.dumps(found.notes.tolist()),),
        )
        counts, words = np.divmod(found.shapes, _SHAPE)
        details = zip(found.numbers.tolist(), words.tolist(), counts.tolist(), strict=True)
        return [SentenceCount._make(name + detail) for name, detail in zip(names, details, strict=True)]

    def _all_sentences(self, terms: Sequence[FactTerm]) -> _Sentences:
        if (key := tuple(terms)) not in self._found_sentences:
            self._found_sentences[key] = self._sentences_of(terms, None)
        return self._found_sentences[key]

    def _sentences_of(self, terms: Sequence[FactTerm], patients: Integers | None) -> _Sentences:
        facts, notes, owners = self._with_owners(terms)
        wanted = notes != 0 if patients is None else np.isin(owners, patients)
        notes, (numbers, words) = notes[wanted], self._places.of(facts[wanted])
        firsts = np.flatnonzero(_run_starts(notes) | _run_starts(numbers))
        counts = np.diff(firsts, append=len(notes))
        return _Sentences(notes[firsts], numbers[firsts], counts * _SHAPE + words[firsts])

    def _with_owners(self, terms: Sequence[FactTerm]) -> tuple[Integers, Integers, Integers]:
        """The ids of the facts, in order, and the row ids of each one's note and patient."""
        if (key := tuple(terms)) not in self._found_owners:
            facts = _union([self._facts_of(term) for term in terms])
            self._found_owners[key] = facts, *self._owners.of(facts)
        return self._found_owners[key]

    def _facts_of(self, term: FactTerm) -> Integers:
        """Words are few in an index, and are joined here. Marks are many, and are left to FTS5 or to the row id."""
        if term in self._found:
            return self._found[term]
        marks = [clause for clause in term.clauses if is_mark(next(iter(clause), ""))]
        words = [clause for clause in term.clauses if clause not in marks]
        rows = self._with_any(words[0])
        for clause in words[1:]:
            rows = rows[_among(rows, self._with_any(clause))] if len(rows) else rows
        required = _bits(key for clause in marks for key in clause)
        forbidden = _bits(term.absent)
        rows = rows[(rows & required == required) & (rows & forbidden == 0)]
        if len(rows) and (absent := frozenset(filterfalse(is_mark, term.absent))):
            rows = rows[~_among(rows, self._with_any(absent))]
        wanted = [clause for clause in marks if not _bits(clause)]
        unwanted = [key for key in term.absent if is_mark(key) and key not in _BITS]
        if len(rows) and (wanted or unwanted):
            rows = rows[
                _among(rows, self._marked(min(words, key=lambda c: len(self._with_any(c))), wanted, unwanted))
            ]
        facts = rows >> len(_BITS)
        self._found[term] = self._within(facts, term.bounds) if term.bounds and len(facts) else facts
        return self._found[term]

    def _with_any(self, keys: frozenset[str]) -> Integers:
        """Row ids of `fact_keys`, in order."""
        if keys not in self._of_clause:
            if unread := list((keys - self._unused).difference(self._of_key)):
                rows = self._connection.execute(_ROWS_OF_EACH, (json.dumps(fact_tokens(unread).split()),))
                for key, (listed,) in zip(unread, rows, strict=True):
                    if listed != "[]":
                        self._of_key[key] = integers(listed[1:-1])
                    else:
                        self._unused.add(key)
            self._of_clause[keys] = _union([self._of_key[key] for key in keys.intersection(self._of_key)])
        return self._of_clause[keys]

    def _marked(self, keys: frozenset[str], wanted: list[frozenset[str]], unwanted: list[str]) -> Integers:
        rest = (
            "".join(f" AND {_any(clause)}" for clause in wanted)
            + ")"
            + f" NOT {_any(unwanted)}" * bool(unwanted)
        )
        parts = [f"({_any(some)}{rest}" for some in batches(keys.intersection(self._of_key), _KEYS_AT_ONCE)]
        row = self._connection.execute(
            "SELECT group_concat(fact_keys.rowid) FROM json_each(?) CROSS JOIN fact_keys WHERE fact_keys MATCH value",
            (json.dumps(parts),),
        )
        return np.sort(integers(row.fetchone()[0]), kind="stable")

    def _within(self, facts: Integers, bounds: tuple[Bound, ...]) -> Integers:
        conditions = " AND ".join(f"{bound.field} BETWEEN ? AND ?" for bound in bounds)
        row = self._connection.execute(
            "SELECT group_concat(value) FROM json_each(?) CROSS JOIN fact_numbers "
            f"ON fact_numbers.id = value WHERE {conditions}",
            [json.dumps(facts.tolist()), *(end for bound in bounds for end in (bound.least, bound.most))],
        )
        return np.sort(integers(row.fetchone()[0]), kind="stable")

    @cached_property
    def _unused(self) -> set[str]:
        state = self._generation, *self._connection.execute("SELECT last_fact, notes FROM totals").fetchone()
        if len(_unused_keys(*state)) > _REMEMBERED_KEYS:
            _unused_keys.cache_clear()
        return _unused_keys(*state)


@lru_cache(maxsize=2)
def _unused_keys(generation: str, last_fact: int, notes: int) -> set[str]:
    """Most members of a large class are in no note. Any write changes the last fact or the count of notes."""
    return set()


def _bits(keys: Iterable[str]) -> int:
    return sum(map(_BITS.__getitem__, _BITS.keys() & keys))


def _among(numbers: Integers, ordered: Integers) -> NDArray[np.bool_]:
    if not len(ordered):
        return np.zeros(len(numbers), np.bool_)
    found: NDArray[np.bool_] = ordered.take(ordered.searchsorted(numbers), mode="clip") == numbers
    return found


def _union(lists: list[Integers]) -> Integers:
    """Of lists that are each in order, with no number twice."""
    if len(lists := list(filter(len, lists))) < 2:
        return lists[0] if lists else integers(None)
    return _distinct(np.concatenate(lists))


def _run_starts(numbers: Integers) -> NDArray[np.bool_]:
    """Which differ from the one before."""
    starts = np.ones(len(numbers), np.bool_)
    starts[1:] = numbers[1:] != numbers[:-1]
    return starts


def _distinct(numbers: Integers) -> Integers:
    """Several times as quick as `np.unique`."""
    ordered = np.sort(numbers)
    return ordered[_run_starts(ordered)]


def _any(keys: Iterable[str]) -> str:
    return '("' + fact_tokens(keys).replace(" ", '" OR "') + '")'
