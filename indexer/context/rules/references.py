"""An ending that is told of "this" or "it": "She was on warfarin. This was stopped in May."."""

import re
from collections.abc import Iterator, Sequence

from chartsift.indexer.text.sentences import Sentence, sentence_number
from chartsift.indexer.text.tags import Axis, Scope

_REFERENCE = re.compile(
    r"(?:this|these|it|they|both) +(?:(?:was|were|has|have|had|is|are|been|since|now|then|later|all|\w+ly) +){0,4}",
    re.IGNORECASE,
)
# With one of these, the earlier sentence names several things, and "this" may be any of them.
_SEVERAL = re.compile(r"[,;:]|\b(?:but|for|with|because|after|due|which|when|from)\b", re.IGNORECASE)
_LONGEST = 100  # characters


def referred_scopes(text: str, sentences: Sequence[Sentence], scopes: Sequence[Scope]) -> Iterator[Scope]:
    for scope in scopes:
        if scope.axis == Axis.ENDED and not scope.is_section:
            number = sentence_number(sentences, scope.cue_start)
            if number > 0 and _REFERENCE.fullmatch(text, sentences[number].start, scope.cue_start):
                start, end, section = sentences[number - 1]
                is_plain = end - start <= _LONGEST and not _SEVERAL.search(text, start, end)
                if is_plain and section == sentences[number].section:
                    yield scope._replace(start=start, end=end)
