"""Which of a sentence's words belong together.

Each phrase starts a group, describes the groups before it, or repeats one of them with another place or grade.
"""

from collections.abc import Callable

from chartsift.indexer.facts.findings.grouping.ellipsis import IsName, complete
from chartsift.indexer.facts.findings.grouping.phrases import (
    LISTED,
    LONGEST_LIST,
    MOST_WORDS,
    Phrase,
    has_and,
    names_a_condition,
    phrases_of,
    rest_of_list,
)
from chartsift.indexer.facts.findings.grouping.records import NO_WORDS, Group
from chartsift.indexer.facts.findings.words.lexicon import (
    ADJECTIVE,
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
    MEANS,
    NEAR,
    NOUN,
    NUMBER,
    OF,
    PART,
    PLACE,
    SHOWS,
    SIDE,
    SITE,
    THERE,
    TO,
    WITH,
    root_set,
)
from chartsift.indexer.facts.findings.words.neighbours import LETTERED
from chartsift.indexer.facts.findings.words.sites import organs_of
from chartsift.indexer.facts.findings.words.token import Token, roles_of, with_role

_PREPOSITION = OF | IN | TO
_OPENS_CLAUSE = BREAK | BUT
_SHOWN = SHOWS | WITH | THERE
_PREDICATE = IS | COLON
_SAYS_SOMETHING = CORE | PLACE
_SINGULAR = frozenset(["is", "was", "appears", "remains", "seems", "looks", "becomes", "feels", "stays"])
_CHANGES = root_set(
    "increase decrease change improvement loss reduction elevation rise drop difficulty".split()
)
_LAYERS = root_set("mucosa wall cortex parenchyma subcutaneous".split())
"""Parts that stay with a finding that is repeated: "wall thickening of the ileum and cecum"."""
_OCCASIONS = root_set("exertion palpation rest movement inspiration expiration".split())
_SPREAD = root_set(["metastasis"])


def group_tokens(tokens: list[Token], is_name: IsName) -> list[Group]:
    phrases = phrases_of(tokens)
    if len(phrases) == 1:
        return [Group(phrases[0].tokens, phrases[0].roles)]
    return _Grouper(phrases, is_name).groups()


class _Grouper:
    __slots__ = (
        "_described",
        "_groups",
        "_in_place",
        "_is_name",
        "_list",
        "_object",
        "_phrases",
        "_subject",
        "_subjects",
    )

    def __init__(self, phrases: list[Phrase], is_name: IsName) -> None:
        self._phrases, self._is_name = phrases, is_name
        self._groups: list[Group] = []
        self._list: list[Group] = []
        """The groups of the list that is being read. A place or a predicate after it may describe them all."""
        self._described: list[Group] = []
        """Those that the last phrase went into."""
        self._subject = NO_WORDS
        self._subjects: list[list[Token]] = []
        """The words of each subject, while its predicates are being read."""
        self._in_place = False
        """Whether the last phrase was the object of a preposition."""
        self._object = NO_WORDS

    def groups(self) -> list[Group]:
        for at, phrase in enumerate(self._phrases):
            if phrase.tokens:
                self._read(at, phrase)
        return self._groups

    def _read(self, at: int, phrase: Phrase) -> None:
        links, last = phrase.links, self._list[-1] if self._list else None
        if links & BUT and self._subjects and not phrase.roles & (HEAD | PLACE):
            links = AND
        if last is None or links & _OPENS_CLAUSE:
            self._open_clause(at, phrase)
        elif links & NEAR:
            self._read_landmark(phrase, last)
        elif links & MEANS and phrase.roles & (CORE | SITE) and not (links & IS and not phrase.roles & HEAD):
            self._start(at, phrase, last.place() or last.neighbour)
        elif links & _SHOWN:
            self._read_shown(at, phrase, last)
        elif links & _PREPOSITION and not links & AND:
            self._read_object(at, phrase, last)
        elif links & _PREDICATE:
            self._read_predicate(at, phrase, last)
        elif links & (LISTED | MEANS):
            self._read_listed(at, phrase, last)
        else:
            self._start(at, phrase)

    def _open_clause(self, at: int, phrase: Phrase) -> None:
        if phrase.links & _OPENS_CLAUSE != BUT:
            self._subject = NO_WORDS
        self._start(at, phrase)
        if phrase.links & IN and not phrase.roles & HEAD:
            self._subject = self._list[-1].place()  # "In the left kidney, a cyst"

    def _start(
        self, at: int, phrase: Phrase, neighbour: list[Token] = NO_WORDS, listed: bool = False
    ) -> None:
        self._in_place, self._subjects = False, []
        complete(self._phrases, at, False, self._is_name)
        group = Group(phrase.tokens, phrase.roles, neighbour, self._subject)
        if phrase.roles == SIDE:  # "No stenosis of the right carotid. The left shows..."
            sided = (each for each in reversed(self._groups[-LONGEST_LIST:]) if each.roles & SIDE)
            group.left_out = next((each.place() for each in sided), NO_WORDS)
        self._groups.append(group)
        self._list = [*self._list[1 - LONGEST_LIST :], group] if listed else [group]
        self._described = [group]

    def _read_landmark(self, phrase: Phrase, last: Group) -> None:
        """A cyst behind the right knee is on the right. What follows the landmark is still of the cyst."""
        if not (last.roles & SIDE or phrase.roles & HEAD):
            last.left_out = with_role(phrase.tokens, SIDE)
        self._groups.append(Group(phrase.tokens, phrase.roles))
        if phrase.roles & HEAD:
            self._list = self._described = self._groups[-1:]
        self._in_place, self._subjects = False, []

    def _read_shown(self, at: int, phrase: Phrase, last: Group) -> None:
        """As in "the left kidney contains a cyst" and "knee effusion with synovitis"."""
        place = last.place()
        is_grade = phrase.roles & GRADE and not (phrase.roles & (CORE | PLACE) or last.roles & GRADE)
        if phrase.links == WITH and last.roles & HEAD and (is_grade or phrase.tokens[-1].root in _OCCASIONS):
            self._describe(at, phrase)  # "with severe features", "with exertion"
        elif phrase.links & THERE:
            if last.roles & CORE:
                self._subject = self._subject if last.subject else NO_WORDS
            elif place:
                self._subject = place
            self._start(at, phrase)
        elif (
            place
            and (phrase.links & SHOWS or not names_a_condition(last.tokens))
            and (self._subjects or not phrase.links & AND)
        ):
            self._subject = place
            self._start(at, phrase)
        else:
            place = place or last.neighbour
            self._start(at, phrase, place if place and _are_alike(last, phrase) else NO_WORDS)

    def _read_object(self, at: int, phrase: Phrase, last: Group) -> None:
        """As in "effusion at the left base" and "loss of appetite"."""
        links, is_frame = phrase.links, not last.roles & _SAYS_SOMETHING
        if is_frame:
            self._in_place = False
        elif links & TO and last.roles & SITE and phrase.roles & SITE:
            spread = [token for token in last.tokens if token.root in _SPREAD]
            phrase.add(spread)
            self._start(at, phrase)
            return
        elif phrase.roles & HEAD and not self._takes(last, phrase):
            self._start(at, phrase)
            return
        else:
            self._in_place = not phrase.names_a_condition()
        complete(self._phrases, at, self._in_place, self._is_name)
        self._object = phrase.tokens
        adds = phrase.roles & (SIDE | SITE) or phrase.roles & PART
        if self._in_place and adds and self._list != self._described and self._is_one_list(at):
            earlier = [
                group
                for group in self._list
                if group not in self._described
                and not group.roles & adds
                and (group.roles & LESION or _are_alike(group, last))
            ]
            self._described = earlier + self._described
        for group in self._described:
            if len(group.tokens) < MOST_WORDS:
                group.add(phrase.tokens, phrase.roles)
            elif group is last:
                self._start(at, phrase)

    def _is_one_list(self, at: int) -> bool:
        """Commas alone part findings: "rash, swelling of the knee"."""
        return has_and(self._phrases[max(0, at - 3) : at])

    def _takes(self, last: Group, phrase: Phrase) -> bool:
        """Whether a noun after a preposition goes on describing the finding before it."""
        if phrase.links & OF:
            return True
        for token in last.tokens:
            if token.root in _CHANGES:
                return True
        for token in phrase.tokens:
            for name in token.names:
                if name.before and name.before[0] in last.tokens:
                    return True
        return not phrase.names_a_condition() and bool(phrase.links & IN or phrase.roles & PLACE)

    def _read_predicate(self, at: int, phrase: Phrase, last: Group) -> None:
        """As in "the aorta is tortuous" and "neuropathy: grade 2"."""
        is_new = phrase.roles & HEAD and (phrase.links & (ARTICLE | COLON) or phrase.names_a_condition())
        if (
            phrase.links & AND
            and not self._subjects
            and last.roles & SITE
            and not (last.roles | phrase.roles) & HEAD
        ):
            self._subjects = [last.place()]  # "the duct measures 14 mm and is dilated"
        elif (
            phrase.links & AND
            and not self._subjects
            and self._in_place
            and phrase.roles & ~GRADE == ADJECTIVE
        ):
            self._subjects = [
                group.tokens for group in self._described
            ]  # "involves the lobe and is hemorrhagic"
        if not last.roles & _SAYS_SOMETHING or (phrase.links & AND and not self._subjects):
            self._start(at, phrase)
        elif is_new and last.roles & HEAD:
            self._start(at, phrase, last.place())
        elif is_new or (phrase.links & COLON and phrase.roles & SITE and not last.roles & HEAD):
            self._subject = last.place() or self._subject
            self._start(at, phrase)
        elif phrase.links & AND:
            self._add_predicate(at, phrase)
        else:
            whole_list = phrase.links & IS and phrase.verb not in _SINGULAR
            self._list = self._described = self._list if whole_list else self._described
            self._subjects, self._in_place = [group.tokens for group in self._described], False
            self._describe(at, phrase)

    def _describe(self, at: int, phrase: Phrase) -> None:
        for group in self._described:
            if len(group.tokens) >= MOST_WORDS:
                self._start(at, phrase)
                return
        for group in self._described:
            group.add(phrase.tokens, phrase.roles)

    def _add_predicate(self, at: int, phrase: Phrase) -> None:
        """An organ that is "mildly dilated and severely hypokinetic" has two findings, and a nodule one."""
        has_own_place = at + 1 < len(self._phrases) and self._phrases[at + 1].links & ~ARTICLE == IN
        described = []
        for group, subject in zip(self._described[-len(self._subjects) :], self._subjects, strict=False):
            if (
                roles_of(subject) & HEAD
                and len(group.tokens) < MOST_WORDS
                and not (has_own_place and self._in_place)
            ):
                group.add(phrase.tokens, phrase.roles)
                described.append(group)
            else:
                described.append(group.repeated(subject, phrase))
                self._groups.append(described[-1])
        self._list = self._described = described

    def _read_listed(self, at: int, phrase: Phrase, last: Group) -> None:
        roles, was_described = phrase.roles, bool(self._subjects) or self._in_place
        if phrase.verb == "than" and not last.roles & HEAD:
            self._start(at, phrase)  # "the right leg is longer than the left"
        elif self._subjects and not roles & (HEAD | SITE | SIDE) and (roles & CORE or not roles & GRADE):
            self._add_predicate(at, phrase)
        elif last.roles & CORE and (was_described or not roles & HEAD) and self._opens_clause(at):
            self._open_clause(at, phrase)
        else:
            complete(self._phrases, at, self._in_place, self._is_name)
            if not self._belongs_to_last(at, phrase, last):
                self._add_to_list(at, phrase, last, was_described)

    def _belongs_to_last(self, at: int, phrase: Phrase, last: Group) -> bool:
        """Whether a listed phrase was no finding of its own, and has completed or repeated the one before."""
        roles = phrase.roles
        if self._has_object(at) and not roles & (HEAD | PLACE | GRADE):
            return False  # "hypertension, history of stroke"
        if last.roles & HEAD and not roles & ~(ADJECTIVE | GRADE) and self._goes_with_noun(phrase, last):
            self._describe(at, phrase)
            return True
        if last.roles & CORE and _only_qualifies(phrase, last) and self._qualify(at, phrase, last):
            return True
        if (
            phrase.tokens[-1].role & (ADJECTIVE | GRADE)
            and roles & ADJECTIVE
            and _follows_its_noun(phrase, last)
        ):
            self._describe(at, phrase)
            return True
        is_adjective = roles & ADJECTIVE and not roles & (HEAD | PLACE)
        if is_adjective and last.tokens[-1].role == ADJECTIVE and last.roles & SITE and not last.roles & HEAD:
            self._repeat(phrase, lambda token: bool(token.role & PLACE))  # "liver enlarged and fatty"
            return True
        is_bare_noun = (
            roles == NOUN and len(phrase.tokens) == len(self._object) == 1 and self._object[0].role == NOUN
        )
        if is_bare_noun and self._in_place and phrase.links & AND and not phrase.names_a_condition():
            self._repeat(phrase, lambda token: token not in self._object)  # "blood in the urine and stool"
            return True
        return False

    def _goes_with_noun(self, phrase: Phrase, last: Group) -> bool:
        """As both adjectives do in "anemia, microcytic and severe"."""
        if phrase.links & COMMA:
            nouns = [token for token in last.tokens if token.role & HEAD]
            return phrase.roles == ADJECTIVE and self._is_name([*phrase.tokens, *nouns])
        is_second_grade = phrase.roles & last.roles & GRADE
        is_state = any(token.names or token.denies for token in phrase.tokens)
        return bool(last.tokens[-1].role & (ADJECTIVE | GRADE)) and not (is_second_grade or is_state)

    def _add_to_list(self, at: int, phrase: Phrase, last: Group, was_described: bool) -> None:
        if len(phrase.tokens[0].root) == 1 and phrase.tokens[0].role == NOUN:  # "hepatitis B and C"
            lettered = [token for token in last.tokens if token.root in LETTERED]
            phrase.tokens, phrase.roles = lettered + phrase.tokens, phrase.roles | roles_of(lettered)
        in_list = (
            not (was_described or phrase.links & ARTICLE or phrase.roles & (GRADE | NUMBER))
            and (last.roles & PLACE or last.left_out or last.neighbour)
            and (phrase.links & AND or has_and(rest_of_list(self._phrases, at)))
            and _are_alike(last, phrase)
        )
        self._start(
            at, phrase, (last.place() or last.neighbour) if in_list else NO_WORDS, listed=not was_described
        )
        group = self._list[-1]
        if group.roles & HEAD:
            # "stenosis of the right carotid and mild stenosis of the left"
            if group.roles & (SIDE | GRADE | PART) and _nouns(group) == _nouns(last)[-1:]:
                group.left_out = [token for token in last.place() if token.role != SIDE]
        elif group.roles == SITE and not last.roles & (LESION | ADJECTIVE):  # "the left tube and ovary"
            group.left_out = with_role(last.place(), SIDE)

    def _qualify(self, at: int, phrase: Phrase, last: Group) -> bool:
        """A place or grade by itself completes the finding before it, or repeats it if that has its own."""
        kinds = phrase.roles & (PLACE | GRADE | NUMBER)
        is_other = kinds & last.roles & (SIDE | SITE | GRADE) or (phrase.links & AND and kinds & last.roles)
        if kinds == NUMBER and last.roles & SIDE and self._side_follows(at):
            return False  # "absent on the left, 2+ on the right"
        if is_other and not phrase.links & AND and not kinds & last.roles & (SIDE | GRADE):
            pairs = [(a, b) for a in organs_of(phrase.tokens) for b in organs_of(last.tokens)]
            is_other = bool(pairs) and not any(a.overlaps(b) for a, b in pairs)
        if not is_other and not phrase.links & AND:
            self._describe(at, phrase)
            self._in_place = bool(kinds & PLACE)
            return True
        if not is_other and not (kinds & PLACE and self._in_place):
            return False
        if kinds & SITE and not last.tokens[-1].role & (PLACE | NUMBER):
            return False
        replaced = PLACE | (kinds & (GRADE | NUMBER))
        self._repeat(phrase, lambda token: not token.role & replaced or token.root in _LAYERS)
        return True

    def _repeat(self, phrase: Phrase, stays: Callable[[Token], bool]) -> None:
        repeats = [
            group.repeated(list(filter(stays, group.tokens)), phrase)
            for group in self._described[-LONGEST_LIST:]
        ]
        self._groups += repeats
        self._list, self._described, self._subjects = (self._list + repeats)[-LONGEST_LIST:], repeats, []

    def _side_follows(self, at: int) -> bool:
        following = self._phrases[at + 1 : at + 2]
        return any(each.links & IN and each.roles & SIDE for each in following)

    def _has_object(self, at: int) -> bool:
        if at + 1 == len(self._phrases):
            return False
        following = self._phrases[at + 1]
        return bool(
            following.links & (OF | WITH | TO) and following.roles & HEAD and not following.links & LISTED
        )

    def _opens_clause(self, at: int) -> bool:
        """Whether the phrase, or the list that it starts, is the subject of a verb."""
        if not self._phrases[at].links & (COMMA | ARTICLE):
            return False
        after = at + 1 + len(rest_of_list(self._phrases, at))
        if after == len(self._phrases):
            return False
        following = self._phrases[after]
        is_one = after == at + 1 or following.verb not in _SINGULAR
        return (
            bool(following.links & (IS | SHOWS)) and not following.links & (LISTED | THERE | MEANS) and is_one
        )


def _only_qualifies(phrase: Phrase, last: Group) -> bool:
    """As "left lobe" does, and also "LA grade C" and "left nasal ala", whose nouns are no findings."""
    if not phrase.roles & CORE:
        return True
    if phrase.roles & ADJECTIVE or phrase.names_a_condition():
        return False
    if phrase.tokens[0].role == SIDE and phrase.roles & SITE and phrase.links == COMMA:
        return not last.roles & PLACE
    return any(token.role == GRADE and "_" in token.root for token in phrase.tokens)


def _follows_its_noun(phrase: Phrase, last: Group) -> bool:
    """As in "nodule, spiculated" and "pneumonia, community acquired", but not in "cough, febrile"."""
    if phrase.roles & (LESION | PLACE) or not phrase.links & COMMA:
        return False
    is_known = any(token.names or token.denies for token in phrase.tokens)
    if phrase.roles & NOUN:
        return not is_known and phrase.tokens[-1].folded.endswith("ed") and names_a_condition(last.tokens)
    return bool(last.roles & (HEAD | SITE)) and not (is_known and last.roles & HEAD)


def _nouns(group: Group) -> list[str]:
    return [token.root for token in group.tokens if token.role & HEAD]


def _are_alike(first: Group, second: Group | Phrase) -> bool:
    """Whether both are findings that could be anywhere, or have the same head."""
    if first.roles & second.roles & LESION:
        return True
    own = {token.root for token in first.tokens if token.role & (NOUN | ADJECTIVE)}
    return any(token.root in own for token in second.tokens) or not (first.roles | second.roles) & CORE
