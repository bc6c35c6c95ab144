"""The known ways in which face networks take a face, and in which their answers are compared."""

from dataclasses import dataclass

from outlierviz.core.types import Landmarks, Point, Size
from outlierviz.methods.base import Input

_ARCFACE = (38.2946, 51.6963), (73.5318, 51.5014), (56.0252, 71.7366), (41.5493, 92.3655), (70.7299, 92.2041)
_DLIB = (46.3, 46.7), (101.7, 46.7), (74.0, 78.9), (50.3, 101.5), (97.7, 101.5)
"""dlib aligns by other points. These are the mean places of the detector's five in its crops of London."""


@dataclass(frozen=True)
class Framing:
    """Where five landmarks, and so the eyes, lie in a square crop of the side that it was made for."""

    title: str
    side: int
    landmarks: Landmarks
    """The eyes, the tip of the nose and the corners of the mouth."""

    def input(self, size: Size) -> Input:
        """The crop for a network of any size. If it is not square, the face is centred in it."""
        zoom = min(size) / self.side
        down, across = ((side - min(size)) / 2 for side in size)

        def placed(point: Point) -> Point:
            return point[0] * zoom + across, point[1] * zoom + down

        landmarks = tuple(placed(point) for point in self.landmarks)
        return Input(True, size, (landmarks[0], landmarks[1]), landmarks)


FRAMINGS = {
    "arcface": Framing("ArcFace's", 112, _ARCFACE),
    "dlib": Framing("dlib's", 150, _DLIB),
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
