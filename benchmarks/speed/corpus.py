"""Large corpora made from mtsamples, in which next to no sentence is written twice.

A note keeps the headings and layout of a real one. Each sentence is replaced by another from under the same
heading, with new digits and one long word changed, so that no cache of repeated text can flatter a figure.
"""

import json
import random
import re
import string
from collections import defaultdict
from datetime import date, timedelta
from itertools import count, islice, pairwise

_SENTENCE = re.compile(r"(?<![^\s])[A-Z][^\n]*?[a-z]{2}[^\n]*?(?:\.(?=  | *$)|$)", re.MULTILINE)
_LONG_WORD = re.compile(r"\b[a-z]{6,}\b")
_DIGITS = re.compile(r"\d")
_TYPOS = 0.02
_MEDIAN_NOTES, _SPREAD, _MOST_NOTES = 1.6, 1.3, 400  # a log-normal number of notes: median 5, mean 11
LONG_PATIENTS = ("long0", "long1", "long2")
LONG_RECORD_SENTENCES = 10_000


def real_notes(data):
    with (data / "notes/mtsamples.jsonl").open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


class Writer:
    def __init__(self, data, seed=0):
        self._chance = random.Random(seed)
        self._sentences = defaultdict(list)
        self._layouts = [(note["note_type"], list(self._layout(note))) for note in real_notes(data)]
        self._words = [
            w for own in self._sentences.values() for each in own for w in _LONG_WORD.findall(each)
        ]

    def _layout(self, note):
        """Pairs of the text before a sentence and the heading above it."""
        text, done = note["text"], 0
        headings = [(0, 0), *note["headings"], (len(text), len(text))]
        for (start, end), (following, _) in pairwise(headings):
            for sentence in _SENTENCE.finditer(text, end, following):
                self._sentences[text[start:end].strip()].append(sentence[0])
                yield text[done : sentence.start()], text[start:end].strip()
                done = sentence.end()

    def text(self, earlier=None, copied=0.0):
        """A note's type and sentences. A share of them may be copied forward from an earlier one."""
        kind, layout, before = earlier or (*self._chance.choice(self._layouts), None)
        sentences = [
            before[n] if before and self._chance.random() < copied else self._sentence(heading)
            for n, (_, heading) in enumerate(layout)
        ]
        return kind, layout, sentences

    def _sentence(self, heading):
        chance = self._chance
        sentence = _DIGITS.sub(lambda _: chance.choice("123456789"), chance.choice(self._sentences[heading]))
        word = chance.choice(self._words)
        if chance.random() < _TYPOS:
            at = chance.randrange(1, len(word))
            word = word[:at] + chance.choice(string.ascii_lowercase) + word[at + 1 :]
        places = [found.span() for found in _LONG_WORD.finditer(sentence)]
        if not places:
            return f"{sentence.rstrip('.')} {word}."
        start, end = chance.choice(places)
        return sentence[:start] + word + sentence[end:]

    def notes(self, copied=0.0):
        """Without end: first the long records, then patients with a skewed number of notes."""
        for patient in LONG_PATIENTS:
            sentences = 0
            for note, written in self._record(patient, 0.0):
                yield note
                if (sentences := sentences + written) >= LONG_RECORD_SENTENCES:
                    break
        for number in count():
            notes = min(_MOST_NOTES, 1 + int(self._chance.lognormvariate(_MEDIAN_NOTES, _SPREAD)))
            yield from (note for note, _ in islice(self._record(f"p{number}", copied), notes))

    def _record(self, patient, copied):
        day, latest = date(2005, 1, 1) + timedelta(self._chance.randrange(3000)), None
        for number in count():
            kind, layout, sentences = latest = self.text(latest if copied else None, copied)
            text = "".join(gap + sentence for (gap, _), sentence in zip(layout, sentences, strict=True))
            day += timedelta(self._chance.randrange(20))
            fields = {"date": str(day), "note_type": kind, "text": text or "No text."}
            yield {"note_id": f"{patient}-{number}", "patient_id": patient, **fields}, len(sentences)


def corpus(data, folder, size, copied=0.0):
    """The file of so many notes, written on first use. A smaller corpus is the start of a larger."""
    path = folder / f"notes-{size}{'-copied' * bool(copied)}.jsonl"
    if not path.exists():
        write(path, islice(Writer(data).notes(copied), size))
    return path


def write(path, notes):
    draft = path.with_suffix(".draft")
    with draft.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(note) + "\n" for note in notes)
    return draft.rename(path)


def read(path):
    with path.open(encoding="utf-8") as lines:
        yield from map(json.loads, lines)
