"""The network that marks lines of text, and the middle of each line."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import nn

from benchmarks import planting
from retrieval.engine.imaging.burned_text import CELL
from retrieval.engine.types import Floats, Pixels
from scripts.text_finder import scenes
from scripts.text_finder.layers import layer, resume
from scripts.text_finder.scenes import SIDE, between, chance, random

BATCH = 24


def network() -> Any:
    """Six convolutions, which give two logits for each cell and see 100 pixels around it."""
    return nn.Sequential(
        *layer(1, 16, 4, 2, 1),
        *layer(16, 16, 3, 2, 1),
        *layer(16, 32, 3, 2, 1),
        *layer(32, 32, 3, 1, 1),
        *layer(32, 32, 3, 1, 2, gap=2),
        *layer(32, 32, 3, 1, 2, gap=2),
        nn.Conv2d(32, 8, 1),
        nn.PixelShuffle(2),
    )


def line_of_text() -> Floats:
    size = int(7.5 * 2 ** random.uniform(0, 2.4))
    if chance(0.04):
        return scenes.foreign_lettering(size)
    text = planting.short_name(random) if chance(0.2) else planting.phrase(random)
    if chance(0.06) and len(marker := planting.marker(random)) > 1:
        text = marker  # found like any word, for the reader to tell apart
    return scenes.lettering(text, size)


def example(collections: scenes.Collections, lines: list[Floats]) -> tuple[Pixels, Floats]:
    picture, truth = scenes.background(collections), np.zeros((2, SIDE, SIDE), np.uint8)
    top = between(-4, 70)
    if chance(0.15):  # one letter names nobody
        letter = scenes.lone_letter(int(10 * 2 ** random.uniform(0, 2.3)))
        scenes.write(picture, letter, between(10, 80), top := between(0, 50))
        top += len(letter) + between(3, 30)
    for _ in range(between(1, 4) if chance(0.55) else 0):
        line = lines[between(0, len(lines) - 1)]
        height, width = line.shape
        left = between(min(40 - width, 0), SIDE - 40)
        if not scenes.write(picture, line, left, top):
            break
        planting.stamp(truth[0], np.ones_like(line), left, top, 255)
        rim = round(0.3 * height)
        planting.stamp(truth[1], np.ones_like(line[rim:-rim]), left, top + rim, 255)
        top += height + (between(2, 8) if chance(0.6) else between(8, 50))
    picture = scenes.worn(picture)
    cells = [
        cv2.resize(t, None, fx=1 / CELL, fy=1 / CELL, interpolation=cv2.INTER_AREA) for t in truth
    ]
    target = np.minimum(np.stack(cells) / np.float32(128), 1)
    if chance(0.05):
        turns = random.choice([1, 3])
        return np.rot90(picture, turns), np.rot90(target, turns, (1, 2))
    return picture, target


def tensors(batch: list[tuple[Pixels, Floats]]) -> tuple[Any, Any]:
    pictures, targets = (torch.from_numpy(np.stack(part)) for part in zip(*batch, strict=True))
    return (pictures[:, None] / 255).contiguous(memory_format=torch.channels_last), targets.float()


def train(collections: scenes.Collections, steps: int, start: Path | None) -> Any:
    lines = [line_of_text() for _ in range(12_000)]
    model = network().to(memory_format=torch.channels_last)
    if start:
        resume(model, start, tensors([example(collections, lines) for _ in range(200)])[0])
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.02)
    rate = 3e-3 if start else 8e-3
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.1)
    hard: list[tuple[Pixels, Floats]] = []
    for step in range(steps):
        batch = [example(collections, lines) for _ in range(BATCH - 4)]
        # Anatomy that looks like text is rare, so what was mistaken for it is shown again.
        batch += [hard[-between(1, min(len(hard), 1500))] for _ in range(4) if hard]
        pictures, targets = tensors(batch)
        logits = model(pictures)
        losses = nn.functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
        loss = losses[:, 0].mean() + 0.5 * losses[:, 1].mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        away = nn.functional.max_pool2d(targets[:, :1], 5, 1, 2) == 0
        mistakes = (logits[:, :1].detach().sigmoid() ** 2 * away).sum((1, 2, 3))
        hard = [*hard[-1500:], batch[int(mistakes[: BATCH - 4].argmax())]]
        if step % 250 == 0:
            print(f"step {step}: loss {loss.item():.4f}", flush=True)
    return nn.Sequential(model, nn.Sigmoid())
