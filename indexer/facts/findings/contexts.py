"""A described group as findings: one for each context that its words are in."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from chartsift.indexer.facts.findings.concepts import NameIndex
from chartsift.indexer.facts.findings.description import Description, Name, describe, word_keys
from chartsift.indexer.facts.findings.grouping.records import Group
from chartsift.indexer.facts.findings.places import with_place
from chartsift.indexer.facts.findings.records import Finding, FindingWord
from chartsift.indexer.facts.findings.words import keys
from chartsift.indexer.facts.findings.words.lexicon import ABSENCES, ADJECTIVE, CORE, LESION, NOUN, PLACE
from chartsift.indexer.facts.findings.words.other_things import Inside, is_asked_about, is_supposed
from chartsift.indexer.facts.findings.words.sites import sites_of
from chartsift.indexer.facts.findings.words.token import Token
from chartsift.indexer.facts.findings.words.traits import new_token
from chartsift.indexer.text.tags import Axis, span_axes

_NEGATED = int(Axis.NEGATED)
_HYPOTHETICAL = int(Axis.HYPOTHETICAL)
_UNSURE = int(Axis.NEGATED | Axis.UNCERTAIN | Axis.HYPOTHETICAL)
_TIMING = int(Axis.HISTORICAL | Axis.ONGOING)

_new = tuple.__new__
"""Twice as fast as a named tuple's own constructor."""

_Axes = dict[Token, int]
"""Of the head and the other words that could be one. Sides, sites and grades go with every context."""


class SentenceFindings:
    __slots__ = ("_found", "_in_chest", "_index", "_inside", "_number")

    def __init__(
        self, number: int, index: NameIndex, inside: Inside, in_chest: bool, found: list[Finding]
    ) -> None:
        """`found` takes the findings."""
        self._number = number
        self._index = index
        self._inside = inside
        self._in_chest = in_chest
        self._found = found

    def add(self, group: Group, settings: list[list[Token]]) -> None:
        """`settings` are the places that labels and titles lend, the nearest first."""
        placed = with_place(group, settings)
        tokens, own, head, _ = placed
        added = _NEGATED if group.is_denied or (head.role == ADJECTIVE and _follows_not(head, tokens)) else 0
        if group.repeats_at:
            added |= _axes(group.repeats_at) & _UNSURE
        description = describe(placed, self._index, self._inside, self._in_chest)
        is_mixed = denies = False
        for token in tokens:
            if token.tag != head.tag and token.role & CORE:
                is_mixed = True
            if token.denies:
                denies = True
        context = _axes(head) | added if head.tag else added
        if is_mixed or (
            description.inside and (context & _UNSURE or any(map(is_supposed, description.inside.values())))
        ):
            self._found += self._by_context(description, added)
        else:
            self._found.append(self._finding(description, None, context, description.names))
        if denies:
            for token in tokens[:own]:
                self._found += self._denied_by(token, tokens)

    def _by_context(self, description: Description, added: int) -> list[Finding]:
        axes = {t: _axes(t) | added for t in description.tokens if t.role & CORE or t is description.head}
        found = list(self._asked_about(description, axes)) if description.inside else []
        of_head = axes[description.head]
        for token, own in axes.items():
            # Another thing's name is one whole. A word such as "prior" is a cue, and no finding by itself.
            if token.role == ADJECTIVE:
                is_cue = not (token.names or token.root in ABSENCES or own & _UNSURE & ~of_head)
            else:
                is_cue = token.role == NOUN and not (token.names or (own ^ of_head) & ~_TIMING)
            if is_cue or token in description.inside:
                axes[token] = of_head
        names: dict[int, list[Name]] = defaultdict(list, {context: [] for context in axes.values()})
        for name in description.names:
            names[self._axes_of_name(name, description, axes) | added].append(name)
        for context, own_names in names.items():
            apart = axes
            if (
                context != of_head
                and not own_names
                and not any(t.role & (LESION | ADJECTIVE) for t in axes if axes[t] == context)
            ):
                # The "mother" of "mother died of ovarian cancer" has no site.
                apart = axes | {t: -1 for t in description.tokens if t.role & PLACE and _axes(t) != context}
            found.append(self._finding(description, apart, context, own_names))
        return found

    def _asked_about(self, description: Description, axes: _Axes) -> Iterator[Finding]:
        """Though they name other things, "HIV test negative" denies HIV and "risk of stroke" supposes one."""
        asked = {
            token: axes[token] | (_HYPOTHETICAL if is_supposed(others) else 0)
            for token, others in description.inside.items()
            if token in axes and is_asked_about(others)
        }
        if asked := {token: own for token, own in asked.items() if own & _UNSURE}:
            plain = replace(
                description, inside={t: o for t, o in description.inside.items() if t not in asked}
            )
            context = next(iter(asked.values()))
            apart = {token: context if token in asked else -1 for token in axes}
            names = [name for name in plain.names if not asked.keys().isdisjoint(name.tokens)]
            yield self._finding(plain, apart, context, names)

    def _denied_by(self, token: Token, tokens: list[Token]) -> Iterator[Finding]:
        """As "afebrile" denies fever."""
        place = [each for each in tokens if each.role & PLACE]
        for root in token.denies:
            words = [new_token(root, LESION, token.start, token.end), *place]
            denied = describe((words, len(words), words[0], sites_of(words)), self._index, {})
            yield self._finding(denied, None, _axes(token) | _NEGATED, denied.names)

    def _axes_of_name(self, name: Name, description: Description, axes: _Axes) -> int:
        core = [token for token in name.tokens if token in axes] or [description.head]
        if len({axes[token] for token in core}) == 1:
            return axes[core[0]]
        if absence := next((token for token in core if token.root in ABSENCES), None):
            return axes[absence]
        if not name.is_spread:
            return span_axes(name.tokens[0].tag, name.tokens[-1].tag)
        found = axes[description.head if description.head in core else core[-1]]
        for token in core:
            found |= axes[token] & _UNSURE
        return found

    def _finding(
        self, description: Description, axes: _Axes | None, context: int, names: list[Name]
    ) -> Finding:
        """Without `axes`, all the words are in the one context."""
        tokens, head = description.tokens, description.head
        if axes and axes[head] != context:
            head = _first_in(axes, context) or head
        own = word_keys(description, head)
        if axes:
            _set_apart(own, tokens, axes, context)
        concept, lasting = None, False
        for name in names if len(names) < 2 or description.inside else self._narrowest(names):
            key = keys.concept(name.concept.key)
            if description.inside and (marked := description.key_of(name)) != key:
                key = marked
            else:
                lasting = lasting or name.concept.lasting
                concept = concept or (name.concept.key if head in name.tokens else None)
            for token in name.tokens:
                own[tokens.index(token)] += (key,)
        words = []
        every: list[str] = []
        for at, token in enumerate(tokens):
            if own[at]:
                words.append(_new(FindingWord, (token.start, token.end, own[at])))
                every += own[at]
        return _new(
            Finding,
            (
                self._number,
                head.start,
                head.end,
                tuple(words),
                frozenset(every),
                context,
                description.side,
                concept,
                lasting,
            ),
        )

    def _narrowest(self, names: list[Name]) -> list[Name]:
        """A concept is found by asking for any that it is a kind of, so those need no key."""
        broader = self._index.broader(tuple([name.concept.key for name in names]))
        return [name for name in names if name.concept.key not in broader]


def _axes(token: Token) -> int:
    return span_axes(token.tag, token.tag)


def _first_in(axes: _Axes, context: int) -> Token | None:
    return next((token for token in axes if axes[token] == context), None)


def _set_apart(own: list[tuple[str, ...]], tokens: list[Token], axes: _Axes, context: int) -> None:
    """A word in another context keeps no key if it is less sure, and else only one that says it stands beside."""
    is_absence = any(other == context and token.root in ABSENCES for token, other in axes.items())
    for token, other in axes.items():
        if other != context:
            is_dropped = other & _UNSURE & ~context and not is_absence
            own[tokens.index(token)] = () if is_dropped else (keys.beside(token.root),)


def _follows_not(adjective: Token, tokens: list[Token]) -> bool:
    """As in "not enlarged" and "not significantly enlarged", which need no model."""
    at = tokens.index(adjective) - 1
    while at >= 0 and tokens[at].folded.endswith("ly"):
        at -= 1
    return at >= 0 and tokens[at].folded == "not"
