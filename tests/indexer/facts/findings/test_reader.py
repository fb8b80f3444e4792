import gc
import random
import re

import pytest

from chartsift.indexer.facts.findings.terms import read_term
from chartsift.indexer.text.tags import Axis
from chartsift.terminology.terminology import load_terminology

WORDS = """left right bilateral L R B > and or , , ; : - ( ) / of in on the a is are shows with no not but than that
near non tender small large severe grade II type 2 3 knee lung lower lobe pain nodule fracture vaccine for screening
depression hypertension pulmonary absent afebrile RLL n/v/d CHF PE MRI biopsy . A. B. 1. hepatitis C mm to risk test
there represent without history é 漢 pre-eclampsia bibasilar flu shot""".split()


@pytest.fixture(scope="module")
def jumbles():
    rng = random.Random(1)
    return [" ".join(rng.choices([*WORDS, "\n", "\n\n"], k=rng.randint(1, 25))) for _ in range(400)]


def test_a_finding_has_its_head_side_and_concept(findings_of):
    text = "Cough. Old fracture through the neck of the left femur."
    finding = findings_of(text)[0][-1]
    assert (finding.sentence, text[finding.start : finding.end], finding.side) == (1, "fracture", "left")
    terminology = load_terminology()
    assert terminology.is_a(finding.concept, "fracture")


def test_a_chronic_disease_lasts_and_its_screening_does_not(findings_of):
    notes = findings_of("Diabetes.", "Diabetes screening.")
    assert [[each.lasting for each in own if not each.axes] for own in notes] == [[True], [False]]


@pytest.mark.parametrize(
    ("text", "term", "words"),
    [
        ("Small effusion at the left base, and a cyst.", "left effusion", ["effusion", "left"]),
        ("LIVER:\nTwo small cysts.", "hepatic cyst", ["LIVER", "cysts"]),
        ("Mitral and tricuspid regurgitation.", "mitral regurgitation", ["Mitral", "regurgitation"]),
    ],
)
def test_the_words_that_matched_are_marked(findings_of, text, term, words):
    reading = read_term(term, load_terminology())
    (finding,) = [each for each in findings_of(text)[0] if reading.accepts(each.keys)]
    assert [text[start:end] for start, end, _ in sorted(reading.matched_words(finding))] == words


@pytest.mark.parametrize(
    ("text", "term", "axis"),
    [
        ("HIV test negative.", "HIV", Axis.NEGATED),
        ("We discussed the risk of pulmonary embolism.", "pulmonary embolism", Axis.HYPOTHETICAL),
        ("Rash on the arms but not the face.", "facial rash", Axis.NEGATED),
    ],
)
def test_what_is_denied_or_supposed_can_still_be_asked_for(findings_of, text, term, axis):
    reading = read_term(term, load_terminology())
    matching = [each for each in findings_of(text)[0] if reading.accepts(each.keys)]
    assert matching and all(each.axes & axis for each in matching)


def test_any_jumble_of_words_gives_sound_findings(findings_of, jumbles):
    for text, findings in zip(jumbles, findings_of(*jumbles), strict=True):
        for finding in findings:
            assert 0 <= finding.start < finding.end <= len(text), text
            assert all(0 <= start < end <= len(text) for start, end, _ in finding.words), text
            assert finding.keys == {key for word in finding.words for key in word.keys}, text
            assert all(re.fullmatch("[a-z0-9_]+", key) for key in finding.keys), text
        reading = read_term(" ".join(text.split()[:5]), load_terminology())
        assert reading.alternatives or reading.also_as_phrase, text


def test_a_notes_findings_do_not_depend_on_the_notes_before_it(findings_of, jumbles):
    assert findings_of(*jumbles) == findings_of(*jumbles[::-1])[::-1]


def test_reading_leaves_no_cycles_for_a_paused_collector(findings_of):
    findings_of("Warm up.")
    gc.collect()
    gc.disable()
    try:
        findings_of(*(f"Left pleural effusion and heart failure, {n} days." for n in range(200)))
        assert gc.collect() < 200
    finally:
        gc.enable()


@pytest.mark.parametrize(
    "piece", ["pain and swelling in knee and hip and ", "pain of ", "left and ", "Lungs:\n"]
)
def test_endless_lists_give_words_in_step_with_their_length(findings_of, piece):
    (findings,) = findings_of(piece * 300)
    assert sum(len(finding.words) for finding in findings) < 300 * 10 * len(piece.split())


@pytest.mark.parametrize(
    "texts",
    [
        ("Hernia at the internal ring.", "Hernia is internal at the ring."),
        ("Bladder: small postvoid.", "Bladder: small in postvoid."),
    ],
)
def test_an_earlier_note_with_the_same_words_does_not_change_a_finding(findings_of, texts):
    joined, apart = (findings[-1].keys for findings in findings_of(*texts))
    assert joined < apart
