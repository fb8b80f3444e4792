"""Name a quantity that no listed measurement claims, by the words around it."""

from chartsift.terminology.measurements import wording
from chartsift.terminology.measurements.conversion import is_dose_unit
from chartsift.terminology.measurements.exclusions import is_dosed, text_at
from chartsift.terminology.measurements.phrases import (
    ATTRIBUTES,
    BEFORE_NOUNS,
    BREAKS,
    COPULAS,
    FARTHEST_NAME,
    Phrase,
    Subject,
    has_own_value,
    phrases_before,
    words_after,
)
from chartsift.terminology.measurements.quantities import Quantity
from chartsift.terminology.measurements.tokens import Token

_ARTICLES = frozenset(("a", "an", "the"))
_PLACES = frozenset("in within at on along near involving arising located adjacent over from under".split())


def unlisted_subject(
    tokens: list[Token], index: int, quantity: Quantity, before: list[Phrase], after: list[Token]
) -> Subject | None:
    nearest, unit = before[0], quantity.unit
    if quantity.is_grade:
        return _graded(before, after)
    if quantity.over or quantity.has_plus:
        return _rated(quantity, nearest, after)
    if (
        not after
        and unit
        and text_at(tokens, index + 1) == "of"
        and (not nearest.words or unit.dimension == "length")
    ):
        after = words_after(tokens, index + 1)  # "6 mm of midline shift"
    extents = [word for word in after if word.text in ATTRIBUTES]
    if text_at(tokens, index + 1) == "in":
        extents += [token for token in tokens[index + 2 : index + 5] if token.text in ATTRIBUTES]
    is_noun = len(extents) < len(after) and not has_own_value(tokens, index + len(after))
    if unit is None and not _is_plain_value(quantity, nearest, is_noun):
        return None
    subject = _named_before(before, unit is not None and unit.dimension == "length")
    if (
        unit
        and unit.dimension in BEFORE_NOUNS
        and len(extents) < len(after)
        and _names_better(subject, nearest, is_noun)
    ):
        if is_dose_unit(unit) or is_dosed(tokens, index):
            return None
        is_owner = {":", "has", "had", "is", "was"}.intersection(nearest.between) or not nearest.gap
        return Subject(_head(after), [*(nearest.words if is_owner else ()), *after])
    if unit and unit.dimension == "length" and "," in nearest.between:
        subject = _lesion_before(tokens, index) or subject
    if subject is None or _is_dose(tokens, index, quantity, subject):
        return None
    return subject._replace(words=subject.words + extents)


def _lesion_before(tokens: list[Token], index: int) -> Subject | None:
    """As in "a mass in the left atrium, mobile and round, measuring 18 mm"."""
    for at in range(index - 1, max(-1, index - FARTHEST_NAME), -1):
        token = tokens[at]
        if (
            (token.quantity and not token.quantity.is_grade)
            or token.text in (";", ":", "no", "without")
            or (token.text in _ARTICLES and text_at(tokens, at - 1) in ("and", ","))
        ):
            break
        if token.text in wording.LESIONS:
            return Subject(token, phrases_before(tokens, at + 1, set())[0].words)
    return None


def _is_dose(tokens: list[Token], index: int, quantity: Quantity, subject: Subject) -> bool:
    if is_dosed(tokens, index):
        return True
    is_excreted = any(word.text in wording.EXCRETED for word in subject.words) or "ratio" in subject.head.text
    if (
        quantity.unit
        and is_dose_unit(quantity.unit)
        and quantity.unit.spelling not in ("ug/g", "mcg/g", "mg/g", "kg/m2")
    ):
        return not is_excreted
    return False


def _graded(before: list[Phrase], after: list[Token]) -> Subject | None:
    """As in "CKD stage 3", "stage IV lung cancer" and "ulcer of the heel, stage 2"."""
    words = [*before[0].words, *after]
    nouns = [word for word in words if word.text not in ATTRIBUTES]
    if not nouns and (owner := _named_before(before, True)):
        return owner._replace(words=[*words, *owner.words])
    return Subject(_head(after or words), words) if words else None


def _rated(quantity: Quantity, nearest: Phrase, after: list[Token]) -> Subject | None:
    """As in "3/6 murmur", "2+ edema" and any "score 18/30". Other strokes are dates and doses."""
    if quantity.over and (quantity.high > quantity.over.high or quantity.over.over or quantity.unit):
        return None
    for words in (after, nearest.words):
        if head := next((word for word in words if word.text in wording.RATED), None):
            return Subject(head, words)
    if quantity.has_plus and after and quantity.high <= 4:
        return Subject(_head(after), after)
    if nearest.words and (quantity.has_plus or not wording.NEUTRAL.isdisjoint(nearest.between)):
        return Subject(_head(nearest.words), nearest.words)
    return None


def _is_plain_value(quantity: Quantity, nearest: Phrase, is_noun: bool) -> bool:
    """A number with no unit and no listed name counts only right after its name."""
    between = set(nearest.between) - wording.NEUTRAL
    if is_noun or (quantity.is_spelled and wording.NEUTRAL.isdisjoint(nearest.between)):
        return False
    if between == {"at"} or (between == {"-"} and quantity.high < 10 and quantity.high % 1 == 0):  # MMPI-2
        return False
    if not between - {"-", ")", "from", "to"}:
        return not 1900 <= quantity.low <= 2099
    return (
        not COPULAS.isdisjoint(between)
        and BREAKS.isdisjoint(between)
        and nearest.between[-1] not in ("a", "the")
    )


def _names_better(subject: Subject | None, nearest: Phrase, is_noun: bool) -> bool:
    """Whether the words after a size name it, rather than those before."""
    if subject is None or nearest.between[-1:] in (["a"], ["an"], ["the"]):
        return True
    return is_noun and not (
        subject.head.text in wording.LESIONS and (not nearest.gap or "measur" in " ".join(nearest.between))
    )


def _head(words: list[Token]) -> Token:
    nouns = [word for word in words if word.text not in ATTRIBUTES] or words
    return next((word for word in reversed(nouns) if word.text in wording.LESIONS), nouns[-1])


def _named_before(before: list[Phrase], is_size: bool) -> Subject | None:
    """In "a nodule in the right lobe measures 6 mm" it is the nodule, and in "width of the duct" the duct."""
    words: list[Token] = []
    for phrase in before:
        is_attribute = all(word.text in ATTRIBUTES or word.text in wording.LINKS for word in words)
        if not phrase.words or (any(word.text in wording.LESIONS for word in words) and is_size):
            break
        if is_attribute or "of" in phrase.between:
            words = phrase.words + words
        elif not _PLACES.isdisjoint(phrase.between) and (is_size or len(phrase.gap) < 3):
            words = phrase.words + [word for word in words if word.text in ATTRIBUTES or not is_size]
            if not is_size:
                return Subject(_head(phrase.words), words)
        else:
            break
    if not words:
        return None
    return Subject(
        _head(words), words + [token for token in before[0].gap if token.text in ("peak", "maximum")]
    )
