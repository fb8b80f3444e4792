"""From tokens to criteria. NEAR binds tightest, then NOT, AND and OR."""

from difflib import get_close_matches

from query_api.language.contexts import CONTEXT_PREFIXES, clash, spelled_out
from query_api.language.errors import QueryError
from query_api.language.lexer import Token, tokens
from query_api.language.phrases import read_words
from query_api.language.tree import And, Criterion, Mention, Not, Or, Words

MAX_DEPTH = 50
MAX_TERMS = 500
MAX_WORDS_IN_TERM = 32

Prefixes = frozenset[str]


def parse(query: str) -> Criterion:
    return _Parser(query).whole()


class _Parser:
    def __init__(self, query: str) -> None:
        self._query = query
        self._tokens = tokens(query)
        self._next = next(self._tokens)
        self._terms = 0

    def whole(self) -> Criterion:
        if self._next.kind == "end":
            raise self._fault("The query is empty. Type a finding, such as: pleural effusion")
        criterion = self._any_of(frozenset(), 0)
        if self._next.kind == ")":
            raise self._fault("This bracket was never opened.")
        return criterion

    def _any_of(self, prefixes: Prefixes, depth: int) -> Criterion:
        operands = [self._all_of(prefixes, depth)]
        while self._take("OR"):
            operands.append(self._all_of(prefixes, depth))
        if self._next.kind == "NEAR":
            raise self._fault("NEAR joins words, not brackets.")
        if self._next.kind not in (")", "end"):
            raise self._fault("Put AND or OR before this, or quotes around the whole phrase.")
        return operands[0] if len(operands) == 1 else Or(tuple(operands))

    def _all_of(self, prefixes: Prefixes, depth: int) -> Criterion:
        operands = [self._operand(prefixes, depth)]
        while self._take("AND") or self._next.kind == "NOT":
            operands.append(self._operand(prefixes, depth))
        return operands[0] if len(operands) == 1 else And(tuple(operands))

    def _operand(self, prefixes: Prefixes, depth: int) -> Criterion:
        if depth > MAX_DEPTH:
            raise self._fault(f"Brackets and NOT can nest {MAX_DEPTH} deep.")
        if self._take("NOT"):
            return Not(self._operand(prefixes, depth + 1))
        while self._next.kind == "prefix":
            prefixes |= {self._prefix(prefixes)}
        if opening := self._take("("):
            group = self._any_of(prefixes, depth + 1)
            if not self._take(")"):
                raise self._fault("This bracket is never closed.", opening)
            return group
        return self._mention(prefixes)

    def _prefix(self, others: Prefixes) -> str:
        name = self._next.text.removesuffix(":").strip().lower()
        if name not in CONTEXT_PREFIXES:
            guess = "".join(
                f" Did you mean {close}:?" for close in get_close_matches(name, CONTEXT_PREFIXES, 1)
            )
            raise self._fault(
                f"There is no such prefix.{guess} The prefixes are {', '.join(CONTEXT_PREFIXES)}."
            )
        if other := clash(name, others):
            raise self._fault(f"{name}: cannot be combined with {other}:.")
        self._take("prefix")
        return name

    def _mention(self, prefixes: Prefixes) -> Mention:
        first = self._next
        self._terms += 1
        if self._terms > MAX_TERMS:
            raise self._fault(f"A query can have {MAX_TERMS} terms.")
        near = [self._words()]
        while self._take("NEAR"):
            near.append(self._words())
        if sum(len(words.phrase) for words in near) > MAX_WORDS_IN_TERM:
            raise self._fault(f"A term can have {MAX_WORDS_IN_TERM} words. Search for a part of it.", first)
        return Mention(tuple(near), spelled_out(prefixes))

    def _words(self) -> Words:
        if quoted := self._take("quoted"):
            return read_words(self._query, quoted.position + 1, quoted.position + len(quoted.text) - 1, True)
        start = end = self._next.position
        while word := self._take("word"):
            end = word.position + len(word.text)
        if end == start:
            raise self._fault("A word or a quoted phrase is missing here.")
        return read_words(self._query, start, end, False)

    def _take(self, kind: str) -> Token | None:
        if self._next.kind != kind:
            return None
        taken, self._next = self._next, next(self._tokens)
        return taken

    def _fault(self, reason: str, at: Token | None = None) -> QueryError:
        return QueryError(reason, self._query, (at or self._next).position)
