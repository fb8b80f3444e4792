import math
import random
from pathlib import Path

import pytest

from chartsift.terminology.measurements.catalogue import measurements
from chartsift.terminology.measurements.reader import abnormality, read_measurements
from chartsift.terminology.measurements.units import plain

LINES = (Path(__file__).parent / "cases.txt").read_text("utf-8").splitlines()
CASES = [tuple(part.strip() for part in line.split(" =>", 1)) for line in LINES if " =>" in line]


def shown(sentence):
    return " | ".join(_shown(plain(sentence), reading) for reading in read_measurements(sentence))


def _shown(text, reading):
    low, high, listed = reading.low, reading.high, reading.measurement
    if math.isinf(high - low):
        number = f"<{high:.4g}" if math.isinf(low) else f">{low:.4g}"
    else:
        number = f"{low:.4g}" if low == high else f"{low:.4g}..{high:.4g}"
    unit = (
        "?"
        if reading.unit is None
        else ""
        if listed and reading.unit == listed.unit.spelling
        else reading.unit
    )
    name = listed.name if listed else text[reading.head :].split()[0].strip(".,:;")
    return f"{name}={number} {unit}".strip()


@pytest.mark.parametrize(("sentence", "expected"), CASES)
def test_reads_every_value_and_nothing_else(sentence, expected):
    assert shown(sentence) == expected


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Hgb 7.2", "anemia"),
        ("Hb 72 g/L", "anemia"),
        ("Tmax 102.4", "fever"),
        ("K 4.1", None),
        ("CRP 40", None),
        ("eosinophils 9 x10^9/L", None),
        ("eGFR >30", None),
    ],
)
def test_names_an_abnormal_value_only_where_that_is_sure(sentence, expected):
    assert abnormality(read_measurements(sentence)[0]) == expected


def test_each_listed_measurement_is_read_by_its_name_in_each_of_its_units():
    for listed in measurements().values():
        for each in (unit for unit in listed.units if unit.plausible):
            number = each.plausible[1] if listed.is_grade else round(each.plausible[1] * 0.8, 2)
            sentence = f"{listed.name} was {number:f}".rstrip("0").rstrip(".") + f" {each.unit.spelling}."
            (reading,) = read_measurements(sentence)
            assert (reading.measurement, reading.low) == (
                listed,
                pytest.approx(each.convert(number), rel=1e-4),
            ), sentence


def test_a_list_gives_the_same_values_in_any_order_and_with_any_separator():
    chance = random.Random(1)
    results = {
        "Na": 138,
        "K": 4.4,
        "Mg": 2.1,
        "Cr": 1.3,
        "WBC": 9.2,
        "Plt": 240,
        "INR": 1.1,
        "ALT": 31,
        "HR": 64,
    }
    for _ in range(200):
        names = chance.sample(list(results), chance.randint(2, len(results)))
        link, separator = (
            chance.choice([" ", ": ", "=", "-", " of ", " was "]),
            chance.choice([" ", ", ", "; ", " and "]),
        )
        sentence = separator.join(f"{name}{link}{results[name]}" for name in names)
        found = [(sentence[r.name_start : r.name_end], r.low) for r in read_measurements(sentence)]
        assert found == [(name, results[name]) for name in names], sentence


def test_any_jumble_gives_ordered_ranges_inside_the_text():
    chance = random.Random(2)
    pieces = [piece for sentence, _ in CASES for piece in sentence.split()] + list("()/-<>,:İ½²٣")
    for _ in range(1500):
        sentence = chance.choice([" ", " ", ""]).join(chance.choices(pieces, k=chance.randint(1, 14)))
        for reading in read_measurements(sentence):
            assert 0 <= reading.start < reading.end <= len(sentence), sentence
            assert reading.low <= reading.high and reading.written_low <= reading.written_high, sentence


@pytest.mark.parametrize(
    ("sentence", "is_earlier"),
    [
        ("Creatinine 1.1 (2.6).", True),
        ("Creatinine 1.1 (peak 2.6).", True),
        ("Creatinine 1.1 (2.6 on admission).", True),
        ("Hemoglobin 7.1 (repeat 8.2).", False),
        ("Temperature 38.5 C (101.3 F).", False),
    ],
)
def test_a_second_value_in_brackets_is_an_earlier_one_unless_it_repeats_the_first(sentence, is_earlier):
    assert [reading.is_earlier for reading in read_measurements(sentence)] == [False, is_earlier]
