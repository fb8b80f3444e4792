"""Decide what a quantity measures: a listed measurement, or whatever the words around it name."""

from chartsift.terminology.measurements import wording
from chartsift.terminology.measurements.catalogue import Measurement, Name
from chartsift.terminology.measurements.conversion import listed_amount
from chartsift.terminology.measurements.exclusions import is_dosed, text_at
from chartsift.terminology.measurements.phrases import (
    ATTRIBUTES,
    BEFORE_NOUNS,
    BREAKS,
    FARTHEST_NAME,
    Phrase,
    Subject,
    has_own_value,
    words_after,
)
from chartsift.terminology.measurements.quantities import Quantity
from chartsift.terminology.measurements.tokens import Token
from chartsift.terminology.measurements.unlisted import unlisted_subject

_NO_NOUNS = ATTRIBUTES | wording.POSITIONS
_TRENDS = (
    BREAKS
    | wording.EARLIER
    | frozenset("to then now was is peak peaked nadir repeat recheck today currently ; (".split())
)
_AFTER_NAMES = wording.POSITIONS | {"arm", "random", "mean", "calc", "est", "poc"}
_AFTER_SPECIMENS = frozenset(": showed shows revealed analysis studies examination fluid with".split())
_RHYTHMS = frozenset("rhythm sinus regular irregular fibrillation afib nsr tachycardia bradycardia".split())


class Subjects:
    """The subjects of one sentence's quantities, which must be asked for from left to right."""

    def __init__(self, tokens: list[Token], passed: set[int], found: dict[int, Subject]) -> None:
        self._tokens = tokens
        self._passed = passed
        self._found = found
        self._taken: set[int] = set()
        self._name_count = len([token for token in tokens if token.names])

    def of(self, index: int, quantity: Quantity, before: list[Phrase]) -> Subject | None:
        after = words_after(self._tokens, index)
        subject = None
        if self._name_count:
            subject = self._listed_before(index, quantity, before, after) or self._listed_after(
                index, quantity, after
            )
        subject = (
            subject
            or self._continued(index, quantity, before, after)
            or self._named_earlier(index, quantity, before[0])
            or unlisted_subject(self._tokens, index, quantity, before, after)
        )
        if subject:
            self._taken.add(subject.head.start)
        return subject

    def listed(self, name: Token, words: list[Token], meaning: Name) -> Subject:
        """With another specimen or a qualifier, a listed name is only a word: urine sodium is not sodium."""
        texts = {word.text for word in words if word is not name}
        if texts.isdisjoint(("serum", "blood", "plasma")) and (specimen := self._reported_specimen()):
            words, texts = [specimen, *words], {*texts, specimen.text}
        return Subject(name, words, () if is_altered(meaning, texts) else meaning.measurements)

    def _reported_specimen(self) -> Token | None:
        """As in "Urinalysis showed..." or "CSF:", but not "Urine output fell"."""
        for at, token in enumerate(self._tokens[:3]):
            if token.text in wording.SPECIMENS:
                return token if text_at(self._tokens, at + 1) in _AFTER_SPECIMENS else None
        return None

    def _listed_before(
        self, index: int, quantity: Quantity, before: list[Phrase], after: list[Token]
    ) -> Subject | None:
        crossed: list[Token] = []
        for turn, phrase in enumerate(before):
            if turn and "with" in phrase.between and "to" not in before[0].between:
                break
            name = _last_name(phrase)
            if name is None:
                crossed += phrase.words
                continue
            is_loose = bool(turn) or not BREAKS.isdisjoint(phrase.between) or "a" in phrase.between[-1:]
            if is_loose and self._describes(index, quantity, after):
                return None
            if name.start in self._taken and not _TRENDS.intersection(phrase.between):
                return None
            for meaning in name.names or ():
                if self._fits(index, quantity, meaning, phrase, is_loose):
                    return self.listed(name, phrase.words + crossed, meaning)
            return None
        return None

    def _describes(self, index: int, quantity: Quantity, after: list[Token]) -> bool:
        """Whether the quantity belongs to the words after it, as in "with 80% neutrophils"."""
        if not after or after[0].text in wording.POSITIONS or has_own_value(self._tokens, index + len(after)):
            return False
        return quantity.unit is None or quantity.unit.dimension in BEFORE_NOUNS

    def _fits(self, index: int, quantity: Quantity, meaning: Name, phrase: Phrase, is_loose: bool) -> bool:
        measurement = meaning.measurements[0]
        unit = quantity.unit or next((token.unit for token in phrase.gap if token.unit), None)
        amount = listed_amount(measurement, quantity, unit)
        if amount is None or not fits_shape(meaning.measurements, quantity) or is_dosed(self._tokens, index):
            return False
        if not meaning.doubt:
            return amount.is_plausible or not (is_loose or quantity.is_spelled)
        if not amount.is_plausible or len(phrase.gap) > 6 or (quantity.is_spelled and unit is None):
            return False
        if measurement.unit.dimension == "none" and not measurement.is_grade and not quantity.over:
            return not wording.NEUTRAL.isdisjoint(phrase.between) or "rated" in phrase.between
        if meaning.doubt == 1:
            return unit is not None or BREAKS.isdisjoint(phrase.between)
        is_rhythm = any(token.text in _RHYTHMS for token in self._tokens[max(0, index - 9) : index])
        is_compound = (
            len(phrase.words) > 1
            and len(phrase.words[-1].text) > 3
            and phrase.words[-2].text not in ATTRIBUTES
        )
        if is_loose or (is_compound and not is_rhythm):
            return False
        return unit is not None or self._name_count > 1 or is_rhythm or amount.high % 1 != 0

    def _listed_after(self, index: int, quantity: Quantity, after: list[Token]) -> Subject | None:
        """As in "79% lymphocytes", "8/10 pain", "40 pack-years" and a bare "120/80 mmHg"."""
        skipped = 0
        if not after and text_at(self._tokens, index + 1) == "of" and quantity.unit:
            after, skipped = words_after(self._tokens, index + 1), 1
        elif (text_at(self._tokens, index + 1), text_at(self._tokens, index + 2)) == (
            "on",
            "the",
        ):  # scored 15 on the GCS
            after, skipped = words_after(self._tokens, index + 2)[:1], 2
        name = after[-1] if after else None
        if not name or not name.names or has_own_value(self._tokens, index + skipped + len(after)):
            return None
        meaning = name.names[0]
        measurement = meaning.measurements[0]
        amount = listed_amount(measurement, quantity, quantity.unit)
        is_marked = (
            skipped
            or quantity.unit
            or quantity.over
            or quantity.is_grade
            or measurement.unit.dimension == "percent"
        )
        if not (amount and amount.is_plausible and is_marked and fits_shape(meaning.measurements, quantity)):
            return None
        if meaning.doubt > 1 or (quantity.unit and quantity.unit.dimension == "mass"):
            return None
        return self.listed(name, after, meaning)

    def _continued(
        self, index: int, quantity: Quantity, before: list[Phrase], after: list[Token]
    ) -> Subject | None:
        earlier = self._found.get(before[-1].last)
        between = before[0].between
        if earlier is None or before[-1].words or _TRENDS.isdisjoint(between):
            return None
        if len(before) > 1 and (_last_name(before[0]) or (BREAKS | {"to", "from"}).isdisjoint(between)):
            return None
        if (
            after
            and not has_own_value(self._tokens, index + len(after))
            and not _NO_NOUNS.issuperset(w.text for w in after)
        ) and "to" not in between:
            return None
        sides = [word for word in before[0].words if word.text in wording.SIDES]
        if not earlier.measurements:  # "grade 3, 2 cm", or "the right kidney is 10 cm and the left 11 cm"
            stale = (frozenset() if quantity.is_grade else wording.GRADES) | (
                wording.SIDES if sides else frozenset()
            )
            words = [word for word in earlier.words if word.text not in stale]
            earlier = Subject(sides[0] if sides else earlier.head, words + sides)
        if earlier.measurements:
            amount = listed_amount(earlier.measurements[0], quantity, quantity.unit)
            fits = amount is not None and amount.is_plausible and fits_shape(earlier.measurements, quantity)
            fits = fits and not (quantity.is_spelled and quantity.unit is None)
        else:
            first = self._tokens[before[-1].last].quantity
            dimensions = {each.unit and each.unit.dimension for each in (first, quantity) if each}
            is_joined = "to" in between or (between in (["and"], [","]) and quantity.unit is not None)
            fits = len(dimensions) == 1 or (None in dimensions and is_joined)
        return earlier._replace(continues=True) if fits and not is_dosed(self._tokens, index) else None

    def _named_earlier(self, index: int, quantity: Quantity, nearest: Phrase) -> Subject | None:
        """As in "ferritin responded well, with levels of 300 ng/mL"."""
        if nearest.words or quantity.unit is None or wording.NEUTRAL.isdisjoint(nearest.between):
            return None
        names = [token for token in self._tokens[max(0, index - FARTHEST_NAME) : index] if token.names]
        if len(names) != 1 or not (meanings := names[0].names) or meanings[0].doubt:
            return None
        amount = listed_amount(meanings[0].measurements[0], quantity, quantity.unit)
        return self.listed(names[0], names, meanings[0]) if amount and amount.is_plausible else None


def is_altered(meaning: Name, words: set[str]) -> bool:
    """Whether the words before a listed name make it another measurement."""
    if meaning.measurements[0].name in wording.QUALIFIED and not wording.QUALIFIERS.isdisjoint(words):
        return True
    is_of_blood = (
        meaning.measurements[0].unit.dimension.endswith("/volume")
        or meaning.measurements[0].name in _OF_BLOOD
    )
    return is_of_blood and not wording.SPECIMENS.isdisjoint(words)


_OF_BLOOD = frozenset("pH osmolality neutrophils lymphocytes monocytes eosinophils".split())


def fits_shape(measurements: tuple[Measurement, ...], quantity: Quantity) -> bool:
    """A stroke must give a pair, or the top of the scale."""
    if quantity.has_plus:
        return measurements[0].unit.dimension in ("time", "smoking")
    if quantity.over is None or len(measurements) == 2:
        return True
    return quantity.over.high == measurements[0].plausible[1] and measurements[0].unit.dimension == "none"


def _last_name(phrase: Phrase) -> Token | None:
    """The listed name that ends a phrase, perhaps with an abbreviation or a word of change after it."""
    words = phrase.words
    if len(words) > 1 and not words[-1].names and phrase.between[:1] == [")"]:
        words = words[:-1]
    while len(words) > 1 and words[-1].text in _AFTER_NAMES:  # "BP sitting", "IOP OD"
        words = words[:-1]
    if len(words) > 1 and words[-1].text in wording.CHANGES and "to" in phrase.between:
        words = words[:-1]
    return words[-1] if words and words[-1].names else None
