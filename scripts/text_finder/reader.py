"""The network that reads one line, trained with CTC (Graves et al., ICML 2006)."""

import re
import string
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from benchmarks import calipers, planting
from retrieval.engine.imaging.markers import ALPHABET, STRIP_HEIGHT, strip
from retrieval.engine.types import Floats
from scripts.text_finder import scenes
from scripts.text_finder.layers import layer, resume
from scripts.text_finder.scenes import SIDE, between, chance, random

BATCH = 32
_WIDEST = 160


def network() -> Any:
    """Convolutions that give the alphabet's logits for every fourth column."""
    return nn.Sequential(
        *layer(1, 24, 5, 2, 2),
        *layer(24, 40, 3, 2, 1),
        *layer(40, 48, 3, 1, 1),
        *layer(48, 96, (STRIP_HEIGHT // 4, 1), 1, 0),
        *layer(96, 96, (1, 3), 1, (0, 1)),
        *layer(96, 96, (1, 3), 1, (0, 1)),
        nn.Conv2d(96, len(ALPHABET), 1),
    )


def wording() -> str:
    letters = string.ascii_uppercase
    match between(0, 9):
        case 0 | 1:
            return planting.marker(random)
        case 2:  # a near miss
            text = planting.marker(random)
            at = between(0, len(text))
            return (
                text[:at] + random.choice(list(letters + "0123456789")) + text[at + between(0, 1) :]
            )
        case 3 | 4:
            return planting.short_name(random)
        case 5:
            unit = random.choice(["cm", " cm", "mm", " mm"])
            return f"{random.uniform(0, 30):.{between(1, 2)}f}{unit}"
        case 6 | 7:
            word = "".join(random.choice(list(letters), between(1, 7)))
            return word.title() if chance(0.3) else word
        case _:
            return planting.phrase(random)[: between(3, 9)].strip()


def labelled_line() -> tuple[Floats, str]:
    size = int(8 * 2 ** random.uniform(0, 2))
    if chance(0.03):
        return scenes.foreign_lettering(size), "?"
    text = wording()
    line = scenes.lettering(text, size)
    if len(text) > 2 and chance(0.04):  # upside down
        return line[::-1, ::-1], "?"
    if len(text) > 1 and chance(0.06):  # lines that ran together
        lines = [line, *(scenes.lettering(wording(), size) for _ in range(between(1, 2)))]
        width = max(each.shape[1] for each in lines)
        gap = between(1, size // 2)
        return np.vstack([np.pad(x, ((0, gap), (0, width - x.shape[1]))) for x in lines]), "?"
    if text in ("R", "L") and chance(0.3):
        line = line[:, ::-1]
    return line, re.sub("[^A-Z9.]", "", re.sub("[0-9]", "9", text.upper()))


def example(grounds: list[Any], lines: list[tuple[Floats, str]]) -> tuple[Floats, str]:
    picture = np.hstack([grounds[between(0, len(grounds) - 1)]] * 2)
    picture[:, SIDE:] = picture[:, SIDE - 1 :: -1]
    if chance(0.15):
        line, text = np.zeros((between(6, 40), between(12, 100)), np.float32), ""
    else:
        line, text = lines[between(0, len(lines) - 1)]
    height, width = line.shape
    left, top = between(0, max(0, 2 * SIDE - width)), between(0, max(0, SIDE - height))
    if text:
        scenes.write(picture, line, left, top)
        if chance(0.2):  # a neighbouring line
            other, gap = lines[between(0, len(lines) - 1)][0], between(2, 8)
            above = top - gap - len(other)
            scenes.write(picture, other, left, above if chance(0.5) else top + height + gap)
    elif chance(0.4):
        box = left, top - 30, left + width, top + height + 30
        marks = calipers.around(box, picture.shape, scenes.font(), random, random.uniform(0.4, 1.4))
        planting.stamp(picture, marks, 0, 0, between(160, 255))
    # The detector's boxes are whole cells, and a little loose.
    slack = random.uniform(-1, 3 + 0.08 * height, 4) * (-1, -1, 1, 1)
    corners = np.add((left, top, left + width, top + height), slack)
    return strip(scenes.worn(picture), *corners), text


def batches(grounds: list[Any], lines: list[tuple[Floats, str]]) -> Any:
    """Yield batches of strips that are alike in width, so that little is padding."""
    while True:
        pool = [example(grounds, lines) for _ in range(8 * BATCH)]
        pool = [each for each in pool if each[0].shape[1] <= _WIDEST]
        random.shuffle(pool)
        pool.sort(key=lambda each: each[0].shape[1] + between(0, 30))
        for part in random.permutation(len(pool) // BATCH):
            yield pool[part * BATCH : (part + 1) * BATCH]


def stacked(strips: list[Floats]) -> Any:
    width = -(-max(each.shape[1] for each in strips) // 16) * 16
    padded = np.stack([np.pad(each, ((0, 0), (0, width - each.shape[1]))) for each in strips])
    return torch.from_numpy(padded[:, None]).contiguous(memory_format=torch.channels_last)


def train(collections: scenes.Collections, steps: int, start: Path | None) -> Any:
    grounds = [scenes.background(collections) for _ in range(8000)]
    grounds += [np.full((SIDE, SIDE), between(0, 40), np.uint8) for _ in range(2500)]
    lines = [labelled_line() for _ in range(80_000)]
    model = network().to(memory_format=torch.channels_last)
    source = batches(grounds, lines)
    if start:
        pictures = [picture[:, :40] for _ in range(16) for picture, _ in next(source)]
        resume(model, start, stacked(pictures))
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05)
    rate = 2e-3 if start else 5e-3
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.1)
    for step, batch in zip(range(steps), source, strict=False):
        logits = model(stacked([picture for picture, _ in batch]))
        loss = nn.functional.ctc_loss(
            logits[:, :, 0].permute(2, 0, 1).log_softmax(2),
            torch.tensor([ALPHABET.index(letter) for _, text in batch for letter in text]),
            [-(-picture.shape[1] // 4) for picture, _ in batch],
            [len(text) for _, text in batch],
            reduction="sum",
            zero_infinity=True,
        )
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 5 * BATCH)
        optimiser.step()
        schedule.step()
        if step % 250 == 0:
            print(f"step {step}: loss {loss.item() / BATCH:.4f}", flush=True)
    return nn.Sequential(model, nn.Softmax(1))
