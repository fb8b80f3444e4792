"""The words that belong together."""

from chartsift.indexer.facts.findings.grouping.phrases import MOST_WORDS, Phrase
from chartsift.indexer.facts.findings.words.lexicon import PART, PLACE, SIDE, SITE
from chartsift.indexer.facts.findings.words.sites import SiteMatch, organs_of
from chartsift.indexer.facts.findings.words.token import Token, roles_of, with_role

NO_WORDS: list[Token] = []
"""Shared, as no list of a group's words is ever changed in place."""


class Group:
    """The words of one finding."""

    __slots__ = ("is_denied", "left_out", "neighbour", "repeats_at", "roles", "sites", "subject", "tokens")

    def __init__(
        self,
        tokens: list[Token],
        roles: int,
        neighbour: list[Token] = NO_WORDS,
        subject: list[Token] = NO_WORDS,
    ) -> None:
        self.tokens = tokens
        self.roles = roles
        self.neighbour = neighbour
        """The place of a finding that this one is listed with, or explains."""
        self.subject = subject
        """The place that the clause is about."""
        self.left_out = NO_WORDS
        """The place of the group that this one repeats. It holds where this one names none of its own."""
        self.is_denied = False
        """As the repeat is in "pain in the knee but not the hip"."""
        self.repeats_at: Token | None = None
        """The word that makes this a repeat: "hip" in "pain in the knee and possibly the hip"."""
        self.sites: tuple[SiteMatch, ...] = ()
        """Those that its words name, once its sentence has been read."""

    def add(self, tokens: list[Token], roles: int) -> None:
        self.tokens = self.tokens + tokens
        self.roles |= roles

    def place(self) -> list[Token]:
        own = with_role(self.tokens, PLACE)
        if not self.left_out:
            return own
        missing = 0 if self.roles & SIDE else SIDE
        if not self.roles & SITE and not organs_of(own):
            missing |= SITE if self.roles & PART else SITE | PART
        return own + with_role(self.left_out, missing)

    def repeated(self, tokens: list[Token], phrase: Phrase) -> "Group":
        """With some of its words, and a phrase in place of the others."""
        tokens = tokens[:MOST_WORDS] + phrase.tokens
        group = Group(tokens, roles_of(tokens), self.neighbour, self.subject)
        group.left_out, group.is_denied, group.repeats_at = self.place(), phrase.is_denied, phrase.tokens[-1]
        return group
