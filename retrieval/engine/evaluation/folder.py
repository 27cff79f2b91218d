"""A folder of images as the papers' benchmarks come: one subfolder, or one texture, to a class."""

from functools import lru_cache
from pathlib import Path

from retrieval.engine import imaging
from retrieval.engine.errors import Refusal
from retrieval.engine.evaluation.collection import Collection, Labelled
from retrieval.engine.evaluation.rankers import Source
from retrieval.engine.types import Pixels


class Folder(Source):
    """Each image is cut into `tiles` × `tiles` parts, and each part is a case and a query.

    A file's class is its subfolder. One that lies in the folder itself is a class of its own,
    which only tiling can give other members.
    """

    def __init__(
        self, root: Path, *, tiles: int = 1, resize: bool = False, count_query: bool = True
    ) -> None:
        if not root.is_dir():
            raise Refusal(f"{root} is not a folder.")
        self.root, self.tiles = root, tiles
        self._read = lru_cache(maxsize=1)(self._decoded)  # a file's tiles come in a row
        self.files: list[Path] = []
        self.skipped: list[tuple[Path, Refusal]] = []
        for path in sorted(root.rglob("*")):
            file = path.relative_to(root)
            is_hidden = any(part.startswith(".") for part in file.parts)
            if path.is_file() and not is_hidden:
                self._add(file)
        if not self.files:
            raise Refusal(f"{root} holds no image that can be used.")
        classes = [file.parts[0] for file in self.files for _ in range(tiles**2)]
        if len(set(classes)) in (1, len(classes)):
            raise Refusal(
                "Scoring needs two classes or more, with several images in some. Give each class "
                "a subfolder, or cut each texture into tiles."
            )
        images = [Labelled(number, number, name) for number, name in enumerate(classes)]
        super().__init__(Collection(images, "nothing" if count_query else "query"), resize=resize)

    def picture(self, position: int) -> Pixels:
        number, tile = divmod(position, self.tiles**2)
        whole = self._read(self.files[number])
        row, column = divmod(tile, self.tiles)
        height, width = whole.shape[0] // self.tiles, whole.shape[1] // self.tiles
        return whole[row * height : (row + 1) * height, column * width : (column + 1) * width]

    def name_of(self, position: int) -> str:
        number, tile = divmod(position, self.tiles**2)
        return self.files[number].as_posix() + (f" tile {tile + 1}" if self.tiles > 1 else "")

    def _add(self, file: Path) -> None:
        try:
            if min(self._read(file).shape[:2]) < self.tiles:
                raise Refusal("It is too small to cut into that many tiles.")
        except Refusal as refusal:
            self.skipped.append((file, refusal))
        else:
            self.files.append(file)

    def _decoded(self, file: Path) -> Pixels:
        with (self.root / file).open("rb") as stream:
            return imaging.render(imaging.decode_key(stream)[0])
