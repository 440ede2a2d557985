"""Train the ECG network. Needs the `benchmark` extra and PyTorch, which is installed by hand.

    python -m scripts.signal_models.train_ecg --steps 20000
    python -m scripts.signal_models.train_ecg --steps 10000 --fold 0

With no fold it learns from every patient and writes the weights that ship. With a fold it leaves
that third of the patients out, and writes the weights that the benchmark scores them with.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edge.signals.ecg import network
from edge.signals.ecg.conditioning import VIEWS
from scripts.benchmarks import ecg_data
from scripts.signal_models import ecg_corpus, train_atrial
from scripts.signal_models.ecg_examples import Examples
from scripts.signal_models.ecg_synthetic import synthetic_strip

SHARES = {"mitdb": 0.42, "cpsc2021": 0.02, "ludb": 0.04, "cinc2017": 0.07, "bidmc": 0.07}
SYNTHETIC_STRIPS = 24_000
BATCH = 32
# Making an example costs as much as learning from it, so each is used a few times.
FRESH, POOL = 14, 8192
LOSS_WEIGHTS = torch.tensor([1.0, 2.0, 0.3, 0.08, 0.12])  # in the order of the outputs


class Model(nn.Module):
    """edge.signals.ecg.network.Network over whole examples at once."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Linear(VIEWS * network.STEM, network.STEM_WIDTH)
        self.mix = nn.Linear(network.STEM_WIDTH, network.WIDTH, bias=False)
        self.layers = nn.ModuleList(
            nn.Linear(len(taps) * network.WIDTH, network.WIDTH) for taps in network.TAPS
        )
        self.head = nn.Linear(network.WIDTH, network.OUTPUTS)

    def forward(self, views: Tensor) -> Tensor:
        padded = functional.pad(views.asinh().bfloat16(), (network.STEM - network.STRIDE, 0))
        patches = padded.unfold(2, network.STEM, network.STRIDE).transpose(1, 2).flatten(2)
        state = self.mix(self.stem(patches).abs())
        steps = state.shape[1]
        for layer, taps in zip(self.layers, network.TAPS, strict=True):
            past = functional.pad(state, (0, 0, taps[-1] - taps[0], 0))
            reads = {tap: past[:, tap - taps[0] : tap - taps[0] + steps] for tap in taps[:-1]}
            reads[taps[-1]] = state
            state = reads[0] + layer(torch.cat(list(reads.values()), 2)).relu()
        return self.head(state).float()


def examples_for(
    strips: dict[str, list[ecg_corpus.Strip]], data: Path, fold: int | None
) -> Examples:
    rng = np.random.default_rng(0 if fold is None else fold + 1)
    kept = {
        name: [strip for strip in group if fold is None or strip.fold != fold]
        for name, group in strips.items()
    }
    shapes = ecg_corpus.BeatShapes([strip for group in kept.values() for strip in group], rng)
    sources = [(share, kept[name]) for name, share in SHARES.items()]
    synthetic = [synthetic_strip(rng, shapes) for _ in range(SYNTHETIC_STRIPS)]
    sources.append((1 - sum(SHARES.values()), synthetic))
    return Examples(rng, sources, ecg_corpus.noises(data, rng))


def _drawn(examples: Examples, count: int) -> list[Tensor]:
    parts = zip(*(examples.draw() for _ in range(count)), strict=True)
    return [torch.from_numpy(np.stack(part)) for part in parts]


def train(model: Model, examples: Examples, steps: int) -> None:
    matrices = [p for name, p in model.named_parameters() if p.ndim == 2 and "head" not in name]
    others = [p for p in model.parameters() if not any(p is matrix for matrix in matrices)]
    optimisers = [
        torch.optim.Muon(matrices, lr=0.008, weight_decay=0.02),
        torch.optim.AdamW(others, lr=0.003, weight_decay=0),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda n: min((n + 1) / 50, 1.01 - n / steps))
        for each in optimisers
    ]
    pool, recent = _drawn(examples, POOL), torch.zeros(network.OUTPUTS)
    for step in range(1, steps + 1):
        replaced = (step * FRESH + torch.arange(FRESH)) % POOL
        for part, fresh in zip(pool, _drawn(examples, FRESH), strict=True):
            part[replaced] = fresh
        chosen = torch.randint(POOL, (BATCH,))
        views, targets, weights = (part[chosen] for part in pool)
        views[:, :2] *= 2 * torch.randint(2, (BATCH, 1, 1)) - 1  # a match has no polarity
        with torch.autocast("cpu", torch.bfloat16):
            logits = model(views)
        losses = functional.binary_cross_entropy_with_logits(
            logits, targets, weights, reduction="none"
        ).mean((0, 1))
        model.zero_grad()
        (losses @ LOSS_WEIGHTS).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for each in (*optimisers, *schedules):
            each.step()
        recent += losses.detach()
        if step % 500 == 0:
            print(step, (recent / 500).numpy().round(4), flush=True)
            recent.zero_()


def save(model: Model, path: Path) -> None:
    network.save(path, {name: p.detach().numpy().T for name, p in model.named_parameters()})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, default=ecg_data.DATA)
    parser.add_argument("--fold", type=int, choices=range(ecg_data.FOLDS))
    parser.add_argument("--steps", type=int, default=20_000)
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    model = Model()
    strips = ecg_corpus.real_strips(options.data)
    train(model, examples_for(strips, options.data, options.fold), options.steps)
    save(model, ecg_data.weights_without(options.fold))
    train_atrial.fit(options.data, options.fold)


if __name__ == "__main__":
    main()
