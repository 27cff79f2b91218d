"""python -m scripts.text_finder detector|reader OUTPUT.onnx COLLECTION... [--fonts FILE...]"""

import argparse
from pathlib import Path

import torch

from retrieval.engine.imaging.markers import STRIP_HEIGHT
from scripts.text_finder import detector, reader, scenes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=["detector", "reader"])
    parser.add_argument("output", type=Path)
    parser.add_argument("collections", type=Path, nargs="+", help="folders with a cases.csv")
    parser.add_argument("--fonts", nargs="*", default=[], help="more typefaces to learn from")
    parser.add_argument("--start", type=Path, help="a network to train further")
    parser.add_argument("--steps", type=int, default=20_000)
    options = parser.parse_args()
    torch.manual_seed(0)
    scenes.fonts += options.fonts
    trainer = detector if options.network == "detector" else reader
    model = trainer.train(scenes.backgrounds(options.collections), options.steps, options.start)
    torch.onnx.export(
        model.eval(),
        (torch.zeros(1, 1, STRIP_HEIGHT, scenes.SIDE),),
        options.output,
        input_names=["image"],
        output_names=["text"],
        dynamic_axes={
            name: {2: f"{name}_rows", 3: f"{name}_columns"} for name in ("image", "text")
        },
        dynamo=False,
    )


if __name__ == "__main__":
    main()
