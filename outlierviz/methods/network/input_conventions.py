"""The known ways in which face networks take a face, and in which their answers are compared."""

from dataclasses import dataclass

from outlierviz.core.types import Landmarks, Point, Size
from outlierviz.methods.base import Input

_LIDS = (33, 133, 159, 145), (362, 263, 386, 374)
_ARCFACE = {
    _LIDS[0]: (38.2946, 51.6963),
    _LIDS[1]: (73.5318, 51.5014),
    (1,): (56.0252, 71.7366),
    (61,): (41.5493, 92.3655),
    (291,): (70.7299, 92.2041),
}
_DLIB = {
    (33,): (37.06, 46.37),
    (133,): (58.41, 47.91),
    (362,): (89.61, 47.90),
    (263,): (110.96, 46.35),
    (2,): (74.01, 87.78),
}


@dataclass(frozen=True)
class Framing:
    """Where five landmarks, and so the eyes, lie in a square crop of the side that it was made for."""

    title: str
    side: int
    landmarks: Landmarks
    eyes: tuple[Point, Point]

    def input(self, size: Size) -> Input:
        """The crop for a network of any size. If it is not square, the face is centred in it."""
        zoom = min(size) / self.side
        down, across = ((side - min(size)) / 2 for side in size)

        def placed(point: Point) -> Point:
            return point[0] * zoom + across, point[1] * zoom + down

        landmarks = tuple((indices, placed(point)) for indices, point in self.landmarks)
        return Input(True, size, (placed(self.eyes[0]), placed(self.eyes[1])), landmarks)


FRAMINGS = {
    "arcface": Framing("ArcFace's", 112, tuple(_ARCFACE.items()), (_ARCFACE[_LIDS[0]], _ARCFACE[_LIDS[1]])),
    "dlib": Framing("dlib's", 150, tuple(_DLIB.items()), ((47.735, 47.13), (100.285, 47.13))),
}

LEVELS = {
    "0..255": ((0.0,) * 3, (1 / 255,) * 3),
    "-1..1": ((0.5,) * 3, (0.5,) * 3),
    "0..1": ((0.0,) * 3, (1.0,) * 3),
    "imagenet": ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
}
"""What is taken from red, green and blue in [0, 1], and what they are then divided by."""

CHANNELS = ("rgb", "bgr")
DISTANCES = ("cosine", "euclidean")


@dataclass(frozen=True)
class Convention:
    framing: str
    levels: str
    channels: str
    distance: str

    def __str__(self) -> str:
        levels = "ImageNet's levels" if self.levels == "imagenet" else self.levels.replace("..", " to ")
        distance = self.distance.replace("euc", "Euc")
        return f"{FRAMINGS[self.framing].title} crop, {self.channels.upper()}, {levels}, {distance} distance"


ARCFACE = Convention("arcface", "-1..1", "rgb", "cosine")
SFACE = Convention("arcface", "0..255", "rgb", "cosine")
DLIB = Convention("dlib", "0..255", "rgb", "euclidean")

OPTIONS = {"levels": tuple(LEVELS), "framing": tuple(FRAMINGS), "channels": CHANNELS, "distance": DISTANCES}
"""The values of each field of a convention. The fields that matter most come first."""
