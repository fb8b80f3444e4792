"""Fine-tune a transformer on the marked passages, and have it mark unlabelled notes. Needs torch."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from indexer.context.backprop import EMBEDDING_WIDTH
from indexer.context.cues import marked_cues
from indexer.context.decoding import decode
from indexer.context.examples import Example, passage_examples
from indexer.context.features import Tokens, tokenize
from indexer.context.layout import lay_out, statements
from indexer.context.lessons import Lessons
from indexer.context.markup import BUNDLED_PASSAGES, read_passages
from indexer.context.network import OUTSIDE, ROLE_COUNT, Floats
from indexer.context.profile import SECTIONS_FILE, SHIPPED_PROFILE
from indexer.context.tags import ALL_AXES, AXIS_COUNT, Scope
from indexer.context.tokens import form
from indexer.context.training import VARIED_SHARE, Progress
from indexer.context.variation import Variations
from indexer.sections import Sections
from ranker.errors import ChartsiftError

EPOCHS = 10
RATE = 2e-4
BATCH_TOKENS = 1000
LONGEST_LESSON = 90  # tokens
DOUBT = 0.25  # a statement is left out if it has a word that is less sure than this to be in or out of scope


class Teacher(torch.nn.Module):
    def __init__(self, model: str) -> None:
        super().__init__()
        torch.manual_seed(0)
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(model)
            self._encoder = AutoModel.from_pretrained(model, dtype=torch.bfloat16).float()
        except (OSError, ValueError) as error:
            raise ChartsiftError(
                f"Cannot load the model {model}. Check its name, or give its folder."
            ) from error
        self._head = torch.nn.Linear(self._encoder.config.hidden_size, AXIS_COUNT * ROLE_COUNT)
        self._head.bias.data = torch.tensor([3.0, -1, -1, 0]).repeat(AXIS_COUNT)
        self._encoder.get_input_embeddings().requires_grad_(False)
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self.to(self._device)

    def fit(self, examples: Sequence[Example], progress: Progress) -> None:
        chance = np.random.default_rng(0)
        cue_words = {cue[0] for cues in marked_cues(examples).values() for cue in cues if len(cue) == 1}
        variations = Variations(examples, cue_words)
        optimiser = torch.optim.AdamW(
            [{"params": self._encoder.parameters()}, {"params": self._head.parameters()}], fused=True
        )
        self.train()
        for epoch in range(EPOCHS):
            progress(f"Teacher: epoch {epoch + 1} of {EPOCHS}")
            varied = [variations.of(e) if chance.random() < VARIED_SHARE else e for e in examples]
            batches = _batches([example.tokens for example in varied], BATCH_TOKENS, chance)
            for step, number in enumerate(chance.permutation(len(batches)), 1):
                done = (epoch + step / len(batches)) / EPOCHS
                for group, factor in zip(optimiser.param_groups, (1, 10), strict=True):
                    group["lr"] = factor * RATE * min(20 * done, 1.01 - done)
                batch = [varied[member] for member in batches[number]]
                scores, _ = self([example.tokens for example in batch])
                allowed = torch.from_numpy(np.concatenate([e.allowed for e in batch])).to(self._device)
                (scores.logsumexp(2) - scores.masked_fill(~allowed, -1e4).logsumexp(2)).sum().backward()
                torch.nn.utils.clip_grad_norm_(self.parameters(), 1.0)
                optimiser.step()
                optimiser.zero_grad()
        self.eval()

    def readings(self, stretches: Sequence[Tokens]) -> Iterator[tuple[Tokens, Floats, Floats]]:
        """Each stretch, with its tokens' scores by axis and role, and what the middle layer made of them."""
        for numbers in _batches(stretches, 8 * BATCH_TOKENS, np.random.default_rng(0)):
            batch = [stretches[number] for number in numbers]
            with torch.no_grad():
                scores, states = (part.cpu().numpy() for part in self(batch))
            cuts = np.cumsum([len(stretch.written) for stretch in batch])[:-1]
            yield from zip(batch, np.split(scores, cuts), np.split(states, cuts), strict=True)

    def forward(self, stretches: Sequence[Tokens]) -> tuple[torch.Tensor, torch.Tensor]:
        texts = [_tidied(stretch) for stretch in stretches]
        encoded = self._tokenizer(
            [text for text, _ in texts], padding=True, truncation=True, return_tensors="pt"
        )
        rows = [row for row, (_, starts) in enumerate(texts) for _ in starts]
        pieces = [
            encoded.char_to_token(row, at) or 0 for row, (_, starts) in enumerate(texts) for at in starts
        ]
        with torch.autocast(self._device, torch.bfloat16):
            layers = self._encoder(**encoded.to(self._device), output_hidden_states=True).hidden_states
            scores = self._head(layers[-1][rows, pieces])
        return scores.float().reshape(-1, AXIS_COUNT, ROLE_COUNT), layers[len(layers) // 2][
            rows, pieces
        ].float()


def teach(texts: Sequence[str], model: str, passages: Sequence[Path], progress: Progress) -> Lessons:
    sections = Sections(SHIPPED_PROFILE / SECTIONS_FILE)
    examples = list(passage_examples(read_passages([BUNDLED_PASSAGES, *passages]), sections))
    teacher = Teacher(model)
    teacher.fit(examples, progress)
    progress("Teacher: marking the notes")
    distinct = {
        text[start:end]: section
        for text in texts
        for start, end, section in statements(text, lay_out(text, sections), lambda lead: False)
    }
    stretches = [tokenize(text, 0, len(text), section) for text, section in distinct.items()]
    stretches = [stretch for stretch in stretches if len(stretch.written) <= LONGEST_LESSON]
    words = _WordVectors()
    marked = []
    for tokens, scores, states in teacher.readings(stretches):
        words.add(tokens, states)
        if _is_sure(tokens, scores):
            text = "".join(gap + token for gap, token in zip(tokens.gaps, tokens.written, strict=True))
            marked.append((text, tokens.section, _scopes(tokens, scores)))
    for tokens, _, states in teacher.readings([example.tokens for example in examples]):
        words.add(tokens, states)
    return Lessons(words.vectors(), marked)


class _WordVectors:
    """Each word's mean state over all its uses, cut down to the scope network's width."""

    def __init__(self) -> None:
        self._sums: dict[str, Floats] = {}
        self._counts = Counter[str]()

    def add(self, tokens: Tokens, states: Floats) -> None:
        for word, state in zip(map(form, tokens.written), states, strict=True):
            self._sums[word] = state + self._sums.get(word, 0)
            self._counts[word] += 1

    def vectors(self) -> dict[str, Floats]:
        words = [word for word, count in self._counts.most_common() if count > 1]
        means = np.stack([self._sums[word] / self._counts[word] for word in words])
        means -= means.mean(0)
        weighted = means * np.log([[self._counts[word]] for word in words])
        reduced = means @ np.linalg.eigh(weighted.T @ weighted).eigenvectors[:, -EMBEDDING_WIDTH:]
        return dict(zip(words, (0.3 * reduced / reduced.std()).astype(np.float32), strict=True))


def _is_sure(tokens: Tokens, scores: Floats) -> bool:
    odds = np.exp(scores[[token[0].isalnum() for token in tokens.written]])
    return bool((abs(odds[:, :, OUTSIDE] / odds.sum(2) - 0.5) > 0.5 - DOUBT).all())


def _scopes(tokens: Tokens, scores: Floats) -> list[Scope]:
    starts, ends = zip(*tokens.spans(), strict=True)
    real = np.ones((len(starts), 1), np.bool_)
    return [
        Scope(axis, starts[cue_start], ends[cue_end - 1], starts[start], ends[end - 1])
        for _, axis, cue_start, cue_end, start, end in decode(scores[..., None], real, real * ALL_AXES)
    ]


def _batches(stretches: Sequence[Tokens], size: int, chance: np.random.Generator) -> list[list[int]]:
    """The numbers of stretches, in groups of about one length and about `size` tokens."""
    lengths = np.array([len(stretch.written) for stretch in stretches])
    order = np.argsort(lengths * chance.lognormal(0, 0.2, len(lengths)))
    ends = np.flatnonzero(np.diff(np.cumsum(lengths[order]) // size)) + 1
    return [group.tolist() for group in np.split(order, ends)]


def _tidied(stretch: Tokens) -> tuple[str, list[int]]:
    """The text as a transformer reads it best, and where each token starts in it."""
    shouted = "".join(stretch.written).isupper()
    text, starts = "", []
    for gap, token in zip(stretch.gaps, stretch.written, strict=True):
        text += " | " if "\n" in gap else " " if gap or not text or (text[-1] + token[0]).isalnum() else ""
        starts.append(len(text))
        text += token.lower() if shouted else token
    return text, starts
