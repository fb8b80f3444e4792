"""Recognize a comparison in plain words, such as "EF less than 40" or "HbA1c 6.5-9.5"."""

from chartsift.indexer.facts.values.comparisons import pair_error
from chartsift.terminology.measurements.conversion import is_dose_unit
from chartsift.terminology.measurements.notations import CHILD_PUGH_CLASS, points_of_class
from chartsift.terminology.measurements.tokens import Kind, Token, may_hold_number, tokens_of
from chartsift.terminology.measurements.units import plain

_LINKS = frozenset("of is was between from at : = ( ) with a an".split())


def comparison_in(wording: str) -> tuple[str, str, tuple[float, ...], str | None] | None:
    """The name, operator, numbers and unit that the wording means. None if it is an ordinary term.

    A plain number counts only after a listed name, so "type 2 diabetes" and "trisomy 21" stay terms.
    """
    text = plain(wording).replace(" from ", "      ")
    if lettered := CHILD_PUGH_CLASS.fullmatch(text):
        return "Child-Pugh score", "..", points_of_class(lettered), None
    tokens = tokens_of(text, 0, len(text)) if may_hold_number(text) else []
    places = [at for at, token in enumerate(tokens) if token.quantity]
    if not places or not (quantity := tokens[places[-1]].quantity):
        return None
    before, after = _trimmed(tokens[: places[-1]]), _trimmed(tokens[places[-1] + 1 :])
    unit = quantity.unit
    is_listed = bool(before and before[-1].names and before[-1].names[0].doubt < 2)
    if is_listed and quantity.is_exact and not unit and (names := before[-1].names):
        is_listed = bool(names[0].measurements[0].units_allowing(quantity.low))  # "calcium 600" is a dose
    is_size = unit is not None and unit.dimension in ("length", "percent") and not quantity.is_exact
    if unit and unit.dimension == "time" and unit.size > 1 and not is_listed:
        return None
    if unit and is_dose_unit(unit) and quantity.is_exact:
        return None
    if (
        before
        and not after
        and (quantity.op or is_listed or (not quantity.is_exact and (unit or quantity.is_grade)))
    ):
        name = wording[before[0].start : before[-1].end]
    elif after and not before and is_size:
        name = wording[after[0].start : after[-1].end]
    else:
        return None
    if quantity.over and quantity.over.high < quantity.low:
        raise pair_error(quantity.op or "=", quantity.low, quantity.over.low)
    spelling = wording[quantity.start : quantity.end] if unit else ""
    written = unit and spelling[(at := plain(spelling).rfind(unit.spelling)) : at + len(unit.spelling)]
    if quantity.op or quantity.is_exact:
        return (
            name,
            quantity.op or "=",
            (quantity.high if quantity.op[:1] == "<" else quantity.low,),
            written or None,
        )
    return name, "..", (quantity.low, quantity.high), written or None


def _trimmed(tokens: list[Token]) -> list[Token]:
    kept = [at for at, token in enumerate(tokens) if token.text not in _LINKS and token.kind != Kind.MARK]
    return tokens[kept[0] : kept[-1] + 1] if kept else []
