"""The token, a word as the later steps see it."""

from chartsift.terminology.concepts import Concept

# A root's traits say which lists hold it, so that a sentence or a group skips the rules that cannot apply.
NAMES_SITE = 1
"""It ends a site's name, or implies a site."""
IN_SITE = 2
"""It is anywhere in a site's name."""
NAMES_SIDE = 4
NAMES_SHAPE = 8
IN_CHEST = 16
"""It names a finding that a chest report leaves without a site."""
OUTSIDE_ORGAN = 32
"""It names a finding that lies beside the organ that it is named for."""
MAY_BE_OTHER = 64
"""It may name another thing, or make its neighbours do so."""
TAKES_OBJECT = 128
"""What follows it may be another thing, as after "screening for"."""


class NameEnd:
    """A name from the terminology, as its last token holds it. A token that held itself would be a cycle."""

    __slots__ = ("before", "concept")

    def __init__(self, concept: Concept, before: tuple["Token", ...]) -> None:
        self.concept = concept
        self.before = before


class Token:
    """Offsets are into the note. The words of an abbreviation all have its offsets."""

    __slots__ = ("denies", "end", "folded", "keys", "names", "role", "root", "start", "tag", "traits")

    def __init__(
        self,
        root: str,
        role: int,
        traits: int,
        start: int,
        end: int,
        folded: str,
        keys: tuple[str, ...],
        denies: tuple[str, ...],
    ) -> None:
        self.root = root
        self.role = role
        self.traits = traits
        self.start = start
        self.end = end
        self.folded = folded
        self.keys = keys
        """Besides the root's: for an abbreviation, a misspelling or a grade."""
        self.denies = denies
        """The roots of the findings that the word itself denies."""
        self.names: tuple[NameEnd, ...] = ()
        """Those that end here."""
        self.tag = 0
        """What `word_tags` gives it."""


def roles_of(tokens: list[Token]) -> int:
    roles = 0
    for token in tokens:
        roles |= token.role
    return roles


def with_role(tokens: list[Token], roles: int) -> list[Token]:
    found = []
    for token in tokens:
        if token.role & roles:
            found.append(token)
    return found
