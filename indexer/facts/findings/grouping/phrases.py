"""A sentence cut at its links, into runs of words that surely belong together."""

from chartsift.indexer.facts.findings.words.lexicon import (
    AND,
    ARTICLE,
    BREAK,
    BUT,
    COLON,
    COMMA,
    CORE,
    GRADE,
    HEAD,
    IN,
    IS,
    LESION,
    LINK,
    NOUN,
    OF,
    PLACE,
    SHOWS,
    SIDE,
    SITE,
    THERE,
    TO,
)
from chartsift.indexer.facts.findings.words.token import Token, roles_of
from chartsift.terminology.concepts import ConceptType

# These keep the work on a sentence in step with its length.
MOST_WORDS = 24
LONGEST_LIST = 8

LISTED = AND | COMMA
_ENDS_LIST = ~(LISTED | ARTICLE)
_SIDE_OR_GRADE = SIDE | GRADE
_PLAIN_LINKS = ARTICLE | AND | COMMA | OF | TO | COLON
"""Links that are only added to those before them, unless they are "than" or "no"."""
_DRUG = ConceptType.DRUG
_CONDITIONS = (ConceptType.DISEASE, ConceptType.FINDING, ConceptType.DRUG, ConceptType.PROCEDURE)


class Phrase:
    __slots__ = ("is_denied", "links", "roles", "tokens", "verb")

    def __init__(self, links: int, verb: str, tokens: list[Token], roles: int, is_denied: bool) -> None:
        self.links = links
        """All that stands between it and the phrase before."""
        self.verb = verb
        self.tokens = tokens
        self.roles = roles
        self.is_denied = is_denied
        """As the last is in "the knee but not the hip"."""

    def add(self, tokens: list[Token]) -> None:
        self.tokens = self.tokens + tokens
        self.roles |= roles_of(tokens)

    def names_a_condition(self) -> bool:
        return names_a_condition(self.tokens)


def names_a_condition(tokens: list[Token]) -> bool:
    """Or a treatment: something that is a finding by itself."""
    for token in tokens:
        if token.role == LESION:
            return True
        if token.role == NOUN:
            for name in token.names:
                if name.concept.type in _CONDITIONS:
                    return True
    return False


def phrases_of(tokens: list[Token]) -> list[Phrase]:
    phrase = Phrase(BREAK, "", [], 0, False)
    phrases = [phrase]
    for at, token in enumerate(tokens):
        role = token.role
        if role <= LINK:
            if phrase.roles:
                if role == ARTICLE and phrase.tokens[-1].role & CORE and _has_verb_last(phrase, tokens, at):
                    # In "the mass compresses the ureter", the verb is a finding of the ureter.
                    verb, before = phrase.tokens[-1], phrase.tokens[:-1]
                    if roles_of(before) & (HEAD | PLACE):
                        phrase.tokens, phrase.roles, phrase.is_denied = before, roles_of(before), False
                        phrases.append(phrase := Phrase(0, "", [verb], verb.role, False))
                    continue
                phrases.append(phrase := Phrase(0, "", [], 0, False))
            if role & _PLAIN_LINKS and token.folded != "than" and token.folded != "no":
                phrase.links |= role
            else:
                _add_link(phrase, tokens, at)
            continue
        if phrase.roles:
            if (
                (token.names or role & _SIDE_OR_GRADE)
                and phrase.roles & CORE
                and _starts_another(phrase, tokens, at)
            ):
                phrases.append(phrase := Phrase(0, "", [], 0, False))
            elif len(phrase.tokens) >= MOST_WORDS:
                phrases.append(phrase := Phrase(BREAK, "", [], 0, False))
            phrase.roles |= role
        elif token.root == "not" and phrase.links & (BUT | LISTED) and _place_follows(tokens, at):
            phrase.links, phrase.is_denied = AND, True
            continue
        else:
            phrase.roles = role
        phrase.tokens.append(token)
    if not phrase.roles:
        phrases.pop()
    return phrases


def rest_of_list(phrases: list[Phrase], at: int) -> list[Phrase]:
    """The phrases after this one that only a comma or "and" joins to it."""
    rest = []
    for phrase in phrases[at + 1 : at + LONGEST_LIST]:
        if not phrase.links & LISTED or phrase.links & _ENDS_LIST:
            break
        rest.append(phrase)
    return rest


def has_and(phrases: list[Phrase]) -> bool:
    for phrase in phrases:  # noqa: SIM110 - a generator takes three times as long
        if phrase.links & AND:
            return True
    return False


def _add_link(phrase: Phrase, tokens: list[Token], at: int) -> None:
    token = tokens[at]
    if token.folded == "than" and _is_other_side(tokens[at + 1 : at + 5]):
        phrase.links, phrase.verb = AND, "than"
    elif (
        token.role == IS
        and at > 2
        and tokens[at - 2].role == BREAK
        and tokens[at - 3].folded == tokens[at - 1].folded == ","
    ):
        phrase.links, phrase.verb = IS, token.folded  # "the eczema, however, is severe"
    elif token.folded == "no" and phrase.links & (SHOWS | THERE):
        return  # "the liver shows no mass" is still of the liver
    elif token.role == IS and at > 1 and tokens[at - 1].folded == "that" and not tokens[at - 2].role & LINK:
        phrase.links, phrase.verb = IS, "is"  # "pain that is sharp"
    elif token.role & (BREAK | THERE) and not phrase.links & BREAK:
        phrase.links = token.role
    elif token.role == IN:
        phrase.links = phrase.links & ~SHOWS | IN  # "is demonstrated in"
    else:
        phrase.links |= token.role
        phrase.verb = token.folded if token.role == IS else phrase.verb


def _is_other_side(tokens: list[Token]) -> bool:
    return next((token.role for token in tokens if not token.role & (IN | ARTICLE)), 0) == SIDE


def _has_verb_last(phrase: Phrase, tokens: list[Token], at: int) -> bool:
    """A word straight before "the" or "her" is a verb. Here, one whose object is a part of the body."""
    verb = phrase.tokens[-1]
    is_of_body = roles_of(tokens[at + 1 : at + 3]) & (SIDE | SITE) and tokens[at + 1].role & PLACE
    return bool(is_of_body) and not any(name.before for name in verb.names)


def _place_follows(tokens: list[Token], at: int) -> bool:
    return at + 1 < len(tokens) and bool(tokens[at + 1].role & (ARTICLE | IN | PLACE))


def _starts_another(phrase: Phrase, tokens: list[Token], at: int) -> bool:
    """In text without commas: "left effusion right atelectasis", "aspirin 81 mg metoprolol 25 mg"."""
    token = tokens[at]
    if token.role == SIDE:
        return bool(phrase.roles & SIDE and phrase.roles & HEAD)
    if token.role == GRADE and phrase.roles & GRADE:
        return bool(tokens[at - 1].role & HEAD) and not token.root.startswith(("grad", "stag", "class"))
    if token.names and not token.names[0].before and token.names[0].concept.type is _DRUG:
        return any(name.concept.type is _DRUG for each in phrase.tokens for name in each.names)
    return False
