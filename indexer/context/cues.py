"""Which words and phrases a profile lists as cues."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from indexer.context.examples import Example
from indexer.context.profile import Indicator
from indexer.context.tokens import Phrase, PhraseFinder
from indexer.sections import AXES

LEAST_SHARE = 0.03  # of a phrase's uses must be in cues that it stands for
INDICATOR_SHARE = 0.8


def marked_cues(marked: Sequence[Example], taught: Sequence[Example] = ()) -> dict[str, list[Phrase]]:
    """Each axis's cues, commonest first. A marked cue is listed by its most telling part.

    "Excluded" then stands for "cannot be entirely excluded". A teacher must mark a cue three times.
    """
    examples = [*marked, *taught]
    uses = Counter(cue for example in examples for cue in example.cues())
    trusted = {cue for example in marked for cue in example.cues()}
    in_cues = Counter((axis, part) for axis, cue in uses.elements() for part in _parts(cue))
    finder = PhraseFinder({phrase: 1 for _, phrase in in_cues})
    overall = Counter(
        forms[start:end]
        for forms in (example.forms for example in examples)
        for start, end, _ in finder.find(forms)
    )
    lists = {}
    for name, axis in AXES.items():
        counts = {part: count for (of, part), count in in_cues.items() if of == axis}
        shares = {part: count / (overall[part] + 0.5) for part, count in counts.items()}
        merits = {part: (count**0.25 * shares[part], -len(part)) for part, count in counts.items()}
        needed = Counter[Phrase]()
        for (of, cue), count in uses.items():
            if of == axis and (count > 2 or (of, cue) in trusted):
                needed[max(_parts(cue), key=merits.__getitem__)] += count
        chosen = [part for part, count in needed.items() if count >= LEAST_SHARE * overall[part]]
        shortest = with_more([], sorted(chosen, key=len))
        lists[name] = [cue for _, cue in sorted((-counts[cue], cue) for cue in shortest)]
    return lists


def with_more(listed: Sequence[Phrase], more: Iterable[Phrase]) -> list[Phrase]:
    """The list, and after it the phrases that hold no cue before them."""
    cues = dict.fromkeys(listed)
    for phrase in more:
        if not any(part in cues for part in _parts(phrase)):
            cues[phrase] = None
    return list(cues)


def indicated_cues(indicators: Iterable[Indicator], listed: Sequence[Phrase]) -> list[Phrase]:
    """The paper's phrases that predict the context well, and share no word with a known cue."""
    known = {word for cue in listed for word in cue}
    new = []
    for phrase, _, in_context, appearances in indicators:
        if in_context >= INDICATOR_SHARE * appearances and known.isdisjoint(phrase):
            new.append(phrase)
            known.update(phrase)
    return new


def _parts(phrase: Phrase) -> Iterator[Phrase]:
    for start in range(len(phrase)):
        yield from (phrase[start:end] for end in range(start + 1, len(phrase) + 1))
