"""Tell the numbers that are not the patient's values: labels, distances, references, goals, changes and doses."""

import itertools

from chartsift.terminology.measurements import wording
from chartsift.terminology.measurements.quantities import Quantity
from chartsift.terminology.measurements.tokens import Kind, Token

_LONGEST_CLAUSE = 14
_MET = frozenset("at above below within near not over under".split())
_HEDGES = frozenset(
    "about approximately approx nearly almost around roughly another a an further over ~".split()
)
_SPANS = frozenset("range ranges value values limit limits interval".split())
_RANGE_LABELS = wording.REFERENCES | _SPANS
_REFERENCES_IN_BRACKETS = wording.REFERENCES - {"rv", "n"}
_REFERENCE_CUES = wording.REFERENCES | {"(", "[", "limit", "cutoff"}
_GOAL_CUES = wording.GOALS | wording.INSTRUCTIONS
_CLAUSE_ENDS = frozenset((";", "but", "\n", ","))
_OXYGEN_FLOWS = frozenset(("l", "liters", "litres", "l/min"))
_COPULAS = frozenset("of is was : = ( about approximately".split())
TIMED = frozenset("time duration interval latency period gestation survival".split())


def text_at(tokens: list[Token], index: int) -> str:
    return tokens[index].text if 0 <= index < len(tokens) else ""


def is_no_measure(tokens: list[Token], index: int, quantity: Quantity) -> bool:
    """A label, a count, a distance or a length of time, which a name reaches across to its value."""
    before, after = text_at(tokens, index - 1), text_at(tokens, index + 1)
    if quantity.is_grade:
        return False
    if after in wording.COUNTED and not (quantity.unit and after in ("x", "times", "am", "pm")):
        return after not in ("am", "pm") or (quantity.high <= 12 and quantity.high % 1 == 0)
    if quantity.unit is None:
        if before in ("level", "unit") and (
            quantity.high % 1 or (index > 1 and tokens[index - 2].is_name_word)
        ):
            return False
        if quantity.has_plus and after.startswith(("year", "yr", "month", "week", "day")):
            return True
        is_clock = (
            before in ("at", "@")
            and quantity.end - quantity.start == 4
            and quantity.high % 5 == 0 < quantity.high - 99
        )
        is_label = before in wording.LABELS or before in ("#", "x")
        return is_label or (is_clock and index > 1 and tokens[index - 2].kind in (Kind.QUANTITY, Kind.DATE))
    if quantity.unit.spelling in _OXYGEN_FLOWS:
        return before in ("on", "via", "with", "requiring")
    if quantity.unit.dimension == "length":
        return after in wording.DISTANCES and _is_distance(tokens, index)
    if quantity.unit.dimension == "time" and quantity.unit.size > 1:
        return not _is_timed(tokens, index)
    return False


def _is_timed(tokens: list[Token], index: int) -> bool:
    """Whether a length of time is itself the measurement: "tourniquet time 45 minutes", "32 weeks gestation"."""
    at = index - 1
    while at > index - 4 and text_at(tokens, at) in _COPULAS:
        at -= 1
    nearby = [tokens[each] for each in (at, index + 1, index + 2) if 0 <= each < len(tokens)]
    return text_at(tokens, at) in TIMED or any(
        token.names
        and token.names[0].measurements[0].unit.dimension == "time"
        and not token.names[0].doubt > 1
        for token in nearby
    )


def _is_distance(tokens: list[Token], index: int) -> bool:
    """Not "8 mm from 5 mm", nor "2 cm distal ureteral stone"."""
    following = tokens[index + 2] if index + 2 < len(tokens) else None
    if tokens[index + 1].text == "from":
        return not (following and (following.quantity or following.text in wording.EARLIER))
    return not (following and following.is_name_word and tokens[index + 1].text not in ("above", "below"))


def clause_before(tokens: list[Token], index: int) -> list[str]:
    """The words back to the last quantity or comma."""
    words: list[str] = []
    for at in range(index - 1, max(0, index - _LONGEST_CLAUSE) - 1, -1):
        token = tokens[at]
        if token.quantity or token.text in _CLAUSE_ENDS:
            is_labelled = token.text == "," and at == index - 1 and text_at(tokens, at - 1) in _RANGE_LABELS
            if not is_labelled:  # "normal, <5"
                break
        words.append(token.text)
    return words[::-1]


def is_goal(tokens: list[Token], index: int, quantity: Quantity, clause: list[str]) -> bool:
    is_loose = not quantity.is_exact
    if quantity.op and any(
        token.text in wording.GENERAL
        for token in tokens[max(0, index - _LONGEST_CLAUSE) : index + _LONGEST_CLAUSE]
    ):
        return True
    for at, word in enumerate(() if _GOAL_CUES.isdisjoint(clause) else clause):
        following = clause[at + 1] if at + 1 < len(clause) else ""
        if word in wording.GOALS and following not in wording.LESIONS:
            is_met = at > 0 and clause[at - 1] in _MET and following != "of"
            if is_loose or not is_met:
                return True
        if word in wording.INSTRUCTIONS and (is_loose or word in ("keep", "maintain", "titrate")):
            return True
    return (
        is_loose
        and text_at(tokens, index + 1) in ("goal", "target")
        and not text_at(tokens, index + 2).isalpha()
    )


def is_reference(quantity: Quantity, clause: list[str], follows_value: bool) -> bool:
    """`follows_value` says that the name already has its value, so that less wording is needed."""
    if _REFERENCE_CUES.isdisjoint(clause):
        return False
    opened = next((at for at in range(len(clause) - 1, -1, -1) if clause[at] in ("(", "[")), None)
    inside = clause[opened + 1 :] if opened is not None and ")" not in clause[opened:] else None
    if follows_value:
        is_bare_range = inside is not None and not quantity.is_exact and wording.EARLIER.isdisjoint(inside)
        is_result = quantity.is_exact and inside is None and ("now" in clause or clause[-1:] == ["at"])
        return is_bare_range or not (is_result or wording.REFERENCES.isdisjoint(clause))
    if inside and inside[0] in _REFERENCES_IN_BRACKETS and (len(inside) == 1 or not quantity.is_exact):
        return True
    if "limit" in clause and ("upper" in clause or "lower" in clause) and clause[-1] not in ("at", "("):
        return True
    named = any(word in wording.REFERENCES and after in _SPANS for word, after in itertools.pairwise(clause))
    return (named and not quantity.is_exact and "within" not in clause) or "cutoff" in clause


def is_change(tokens: list[Token], index: int, quantity: Quantity) -> bool:
    at = index - 1
    while text_at(tokens, at) in _HEDGES:
        at -= 1
    before, after = text_at(tokens, at), text_at(tokens, index + 1)
    if before in wording.CHANGE_VERBS or (
        before in ("improved", "worsened") and after in ("point", "points")
    ):
        return not quantity.is_grade and not (quantity.op and before != "by")
    if after in ("more", "less", "lower", "higher", "larger", "smaller"):
        return text_at(tokens, index + 2) in ("than", "", ".", ",")
    return after in wording.COMPARATIVES


def is_dosed(tokens: list[Token], index: int) -> bool:
    return text_at(tokens, index + 1) in wording.DOSING or text_at(tokens, index - 1) in ("dose", "given")
