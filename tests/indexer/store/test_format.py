"""The index format, as stored indexes hold it. If a test here fails, the change needs a new format and a migration."""

import hashlib
from pathlib import Path

import chartsift
from chartsift.indexer.format.notes import Note, StoredNote
from chartsift.indexer.format.tokens import sentence_tokens, with_tokens
from chartsift.indexer.store.info import INDEX_FORMAT
from chartsift.indexer.text.sentences import Sentence
from chartsift.indexer.text.tags import Scope

TEXT = "No haemorrhages or emboli in Ménière's 4.4 cm non-tender MS plaques. Nonsmoker."
NOTE = Note("n1", "007", TEXT, "2021-03-04", "Clinic", "e1")
STORED = StoredNote(
    NOTE,
    bytes.fromhex(
        "3b000000789c8b8e36d031b3d0514acbcc4bc9cc4b2f568ad58936b3d431b7d451528a8de58a8e36d431d031d231d63132d5"
        "494bcc294e8d8d05006a0d0dea0000ca8f06083f9369a73bee7d285960897377f97dbc1a80d944000077f9e7fd"
    ),
)


def test_a_note_keeps_its_key_and_fingerprint():
    assert (NOTE.key, NOTE.fingerprint) == (
        "620ffb2d0e2e5e6ecf0f662cbc6e2dc0",
        "1aa7ec471f45738fda60580d997fcb53",
    )


def test_a_stored_annotation_is_read_and_would_be_written_the_same():
    assert STORED.sentences == [Sentence(0, 68, "findings"), Sentence(69, 79, "")]
    assert STORED.scopes == [Scope(1, 0, 2, 3, 25)]
    assert with_tokens(NOTE, STORED.sentences, STORED.scopes, b"")[0].stem_codes == STORED.stem_codes


def test_words_keep_their_tokens():
    assert sentence_tokens(STORED) == [
        "#findings no|no| hemorrhag|haemorrhages|!a or|or|!a embolus|emboli|!a in|in| menier|menieres| 4.4|4.4| "
        "cm|cm| non|non| tender|tender| ms|ms|!k plaqu|plaques|",
        "# non|non| smoker|smoker|",
    ]


def test_the_word_lists_behind_stored_facts_belong_to_the_index_format():
    """An index keeps its models, but not these. Keys stored under other lists would silently stop matching."""
    package, digest = Path(chartsift.__file__).parent, hashlib.sha256()
    for folder in ("indexer/facts/findings/words/data", "terminology/measurements/data"):
        for path in sorted((package / folder).iterdir()):
            digest.update(path.read_text("utf-8").encode())
    assert (INDEX_FORMAT, digest.hexdigest()[:16]) == (3, "177e2d1fad1b8a6f")
