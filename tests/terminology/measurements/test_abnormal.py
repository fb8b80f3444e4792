import pytest

from chartsift.terminology.measurements.abnormal import may_be_abnormal, place_in_name
from chartsift.terminology.measurements.catalogue import measurements
from chartsift.terminology.measurements.reader import abnormality, read_measurements


def passes(sentence):
    return may_be_abnormal([place_in_name(run) for run in sentence.split()])


def test_every_measurement_with_a_normal_range_passes():
    names = [name for name, each in measurements().items() if each.normal]
    assert len(names) > 50
    assert [name for name in names if not passes(f"The {name} was 5.")] == []


@pytest.mark.parametrize(
    "sentence",
    [
        "Na118",
        "140/3.1,Hgb:7.2",
        "H/H 7/21",
        "White counts 31",
        "HbA1c=11%",
        "It was 70/40 mm Hg.",
        "ABG 7.1/80/50",
    ],
)
def test_an_abnormal_value_passes_however_it_is_named(sentence):
    assert any(map(abnormality, read_measurements(sentence)))
    assert passes(sentence)


@pytest.mark.parametrize("sentence", ["A 6 mm nodule.", "A white male, 62.", ""])
def test_other_sentences_are_passed_over(sentence):
    assert not passes(sentence)
