"""A parsed query. `str` of any part gives it back as a query that means the same."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from indexer.terms import Phrase, Term
from query_api.language.contexts import context_filter


@dataclass(frozen=True)
class Words:
    written: str
    phrase: Phrase
    quoted: bool
    position: int = field(compare=False)

    def __str__(self) -> str:
        return f'"{self.written}"' if self.quoted else self.written


@dataclass(frozen=True)
class Mention:
    near: tuple[Words, ...]
    contexts: tuple[str, ...]

    @property
    def term(self) -> Term:
        return Term(tuple(words.phrase for words in self.near), context_filter(self.contexts))

    def __str__(self) -> str:
        return "".join(f"{name}:" for name in self.contexts) + " NEAR ".join(map(str, self.near))


@dataclass(frozen=True)
class Not:
    operand: "Criterion"

    def __str__(self) -> str:
        return f"NOT {_bracketed(self.operand)}"


@dataclass(frozen=True)
class And:
    operands: tuple["Criterion", ...]

    def __str__(self) -> str:
        return " AND ".join(map(_bracketed, self.operands))


@dataclass(frozen=True)
class Or:
    operands: tuple["Criterion", ...]

    def __str__(self) -> str:
        return " OR ".join(map(_bracketed, self.operands))


Criterion = Mention | Not | And | Or


def _bracketed(criterion: Criterion) -> str:
    return f"({criterion})" if isinstance(criterion, And | Or) else str(criterion)


def mentions(criterion: Criterion, wanted: bool = True) -> Iterator[tuple[Mention, bool]]:
    """Each mention, and whether having it counts for a patient or against."""
    if isinstance(criterion, Mention):
        yield criterion, wanted
    elif isinstance(criterion, Not):
        yield from mentions(criterion.operand, not wanted)
    else:
        for operand in criterion.operands:
            yield from mentions(operand, wanted)
