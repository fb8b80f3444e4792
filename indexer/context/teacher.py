"""Fine-tune a transformer on the marked passages, and have it mark unlabelled notes. Needs torch."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from indexer.context.examples import Example
from indexer.context.features import Tokens
from indexer.context.network import ROLE_COUNT, Floats
from indexer.context.tags import AXIS_COUNT
from indexer.context.training import Progress

EPOCHS = 4
RATE = 1e-4
BATCH_SIZE = 24
FROZEN_LAYERS = 3


class Teacher(torch.nn.Module):
    def __init__(self, model: str) -> None:
        super().__init__()
        torch.manual_seed(0)
        self._tokenizer = AutoTokenizer.from_pretrained(model)
        self._encoder = AutoModel.from_pretrained(model, attention_probs_dropout_prob=0.0)
        self._head = torch.nn.Linear(self._encoder.config.hidden_size, AXIS_COUNT * ROLE_COUNT)
        torch.nn.init.zeros_(self._head.weight)
        self._head.bias.data = torch.tensor([3.0, -1, -1, 0]).repeat(AXIS_COUNT)
        self._encoder.embeddings.requires_grad_(False)
        self._encoder.encoder.layer[:FROZEN_LAYERS].requires_grad_(False)

    def fit(self, examples: Sequence[Example], progress: Progress) -> None:
        chance = np.random.default_rng(0)
        groups = [
            {"params": [weight for weight in self._encoder.parameters() if weight.requires_grad], "lr": RATE},
            {"params": list(self._head.parameters()), "lr": 10 * RATE},
        ]
        optimiser = torch.optim.AdamW(groups, fused=True)
        steps = EPOCHS * -(-len(examples) // BATCH_SIZE)
        rates = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / 50, 1 - n / steps))
        lengths = np.array([len(example.allowed) for example in examples])
        self.train()
        for epoch in range(EPOCHS):
            progress(f"epoch {epoch + 1} of {EPOCHS}")
            order = np.argsort(lengths * chance.lognormal(0, 0.1, len(lengths)))
            for first in chance.permutation(range(0, len(order), BATCH_SIZE)):
                batch = [examples[number] for number in order[first : first + BATCH_SIZE]]
                scores = self([example.tokens for example in batch])
                allowed = torch.from_numpy(np.concatenate([example.allowed for example in batch]))
                loss = (scores.logsumexp(2) - scores.masked_fill(~allowed, -1e4).logsumexp(2)).sum()
                (loss / BATCH_SIZE).backward()
                torch.nn.utils.clip_grad_norm_(self.parameters(), 10.0)
                optimiser.step()
                rates.step()
                optimiser.zero_grad()
        self.eval().bfloat16()

    def scores(self, stretches: Sequence[Tokens]) -> Iterator[tuple[int, Floats]]:
        """The number of each stretch, with a score for each of its tokens, axes and roles."""
        order = sorted(range(len(stretches)), key=lambda number: len(stretches[number].written))
        for first in range(0, len(order), 64):
            numbers = order[first : first + 64]
            with torch.no_grad():
                scores = self([stretches[number] for number in numbers])
            parts = scores.split([len(stretches[number].written) for number in numbers])
            yield from zip(numbers, (part.numpy() for part in parts), strict=True)

    def forward(self, stretches: Sequence[Tokens]) -> torch.Tensor:
        texts = [_tidied(stretch) for stretch in stretches]
        encoded = self._tokenizer(
            [text for text, _ in texts], padding=True, truncation=True, return_tensors="pt"
        )
        rows = [row for row, (_, starts) in enumerate(texts) for _ in starts]
        pieces = [
            encoded.char_to_token(row, at) or 0 for row, (_, starts) in enumerate(texts) for at in starts
        ]
        with torch.autocast("cpu", torch.bfloat16):
            scores = self._head(self._encoder(**encoded).last_hidden_state[rows, pieces])
        return torch.reshape(scores.float(), (-1, AXIS_COUNT, ROLE_COUNT))


def _tidied(stretch: Tokens) -> tuple[str, list[int]]:
    """The text as a transformer reads it best, and where each token starts in it."""
    shouted = "".join(stretch.written).isupper()
    text, starts = "", []
    for gap, token in zip(stretch.gaps, stretch.written, strict=True):
        text += "\n " if "\n" in gap else " " if gap or not text or (text[-1] + token[0]).isalnum() else ""
        starts.append(len(text))
        text += token.lower() if shouted else token
    return text, starts
