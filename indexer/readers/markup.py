"""The text that a reader of an RTF or HTML document sees, with its line breaks."""

import re
from html.parser import HTMLParser

from ranker.errors import ChartsiftError

MAX_DOCUMENT_CHARACTERS = 50_000_000
"""With its markup and pictures."""
_LONGEST_FONT_TABLE = 100_000
"""striprtf takes quadratic time over it."""
_DOCUMENT = re.compile(
    r"[\s\ufeff]{0,200}(?:(?P<rtf>\{\\rtf)|(?:<\?xml[^>]{0,200}>\s{0,200})?<(?:!doctype html|html[\s>]))",
    re.I,
)
_STRUCK_RTF = re.compile(
    r"(?<!\\)\\(strike|deleted)1?(?![a-z\d])(?:(?!\\\1[0]|\\plain)(?:\\.|[^{}\\]))*+", re.S
)
_RTF_INSTRUCTION = re.compile(r"(?<=\\fldinst)(?=\{)")
_LINES = frozenset("br div li tr dt dd caption".split())
_PARAGRAPHS = frozenset("p h1 h2 h3 h4 h5 h6 ul ol dl table pre blockquote section article hr".split())
_UNSEEN = frozenset("script style title template del s strike".split())


def plain_text(written: str) -> str:
    if not (match := _DOCUMENT.match(written)):
        return written
    return rtf_text(written) if match["rtf"] else html_text(written)


def rtf_text(document: str) -> str:
    from striprtf.striprtf import font_table_group, rtf_to_text

    _check_size(document)
    bare = re.sub(r"\\[\\{}]", "", document)
    if bare.count("{") > bare.count("}") and "\\bin" not in bare:
        raise ChartsiftError("the RTF document is cut off; export it whole")
    if len(font_table_group(document)) > _LONGEST_FONT_TABLE:  # type: ignore[no-untyped-call]
        raise ChartsiftError(
            f"the RTF font table is over {_LONGEST_FONT_TABLE:,} characters; export the text"
        )
    # The space keeps striprtf's greedy pattern for hyperlinks from matching: it is far from linear.
    document = _RTF_INSTRUCTION.sub(" ", _STRUCK_RTF.sub(r"\\\g<1>0 ", document))
    try:
        text: str = rtf_to_text(document, errors="replace")  # type: ignore[no-untyped-call]
        return text.encode("utf-16", "surrogatepass").decode("utf-16").strip()
    except UnicodeError:
        raise ChartsiftError("the RTF document is not UTF-8; give --encoding") from None
    except (ValueError, LookupError, TypeError, OverflowError):
        raise ChartsiftError("the RTF document is damaged; export it again") from None


def html_text(document: str) -> str:
    _check_size(document)
    parser = _Html()
    try:
        # A last tag flushes the text. close() would too, but takes quadratic time over unclosed tags.
        parser.feed(f"{document} <br>")
    except AssertionError:
        raise ChartsiftError("the HTML document is damaged; export it again") from None
    if parser.rawdata or parser.unseen:
        raise ChartsiftError("the HTML document is cut off, or leaves a tag unclosed; export it whole")
    return "".join(parser.pieces).strip()


def _check_size(document: str) -> None:
    if len(document) > MAX_DOCUMENT_CHARACTERS:
        raise ChartsiftError(f"the document is over {MAX_DOCUMENT_CHARACTERS:,} characters; export its text")


class _Html(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.unseen = 0
        self._preformatted = 0
        self._gap = ""

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag == "br" and self._gap == "\n":
            self._gap = "\n\n"
        self._cross(tag, 1)

    def handle_endtag(self, tag: str) -> None:
        self._cross(tag, -1)

    def handle_data(self, data: str) -> None:
        if self.unseen:
            return
        words = data if self._preformatted else " ".join(data.split())
        if not self._preformatted and data[:1].isspace():
            self._gap = self._gap or " "
        if words:
            self.pieces += self._gap, words
            self._gap = " " if not self._preformatted and data[-1].isspace() else ""

    def _cross(self, tag: str, step: int) -> None:
        if tag in _UNSEEN:
            self.unseen = max(0, self.unseen + step)
        if tag == "pre":
            self._preformatted = max(0, self._preformatted + step)
        if tag in _PARAGRAPHS:
            self._gap = "\n\n"
        elif tag in _LINES and "\n" not in self._gap:
            self._gap = "\n"
        elif tag in ("td", "th"):
            self._gap = self._gap or " "
