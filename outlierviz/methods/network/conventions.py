"""The known ways in which face networks take a face, and in which their answers are compared."""

import math
from dataclasses import dataclass

from outlierviz.core.types import Landmarks, Point, Size
from outlierviz.methods.base import Input

AUTO = "auto"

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
    "-128..127": ((128 / 255,) * 3, (1 / 255,) * 3),
    "imagenet": ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    "vggface2": ((131.0912 / 255, 103.8827 / 255, 91.4953 / 255), (1 / 255,) * 3),
}
"""What is taken from red, green and blue in [0, 1], and what they are then divided by."""

USUAL_SIDES = 112, 150, 160, 224, 128, 96
"""Those of ArcFace, dlib, FaceNet, VGGFace2, Light CNN and OpenFace, for a file with open sides."""
SIDE_LIMITS = 8, 512
"""The greater is that of any crop."""
CHANNELS = ("rgb", "bgr")
DISTANCES = ("cosine", "euclidean")


def stated_levels(text: str) -> tuple[list[float], list[float]]:
    """The three means and the three scales of MEAN/SCALE, on 0 to 255. Raises ValueError."""
    mean, _, scale = text.partition("/")
    means, scales = (
        [float(number) for number in part.strip("()[] ").split(",")] for part in (mean, scale or "1")
    )
    if not ({len(means), len(scales)} <= {1, 3} and all(map(math.isfinite, means + scales)) and all(scales)):
        raise ValueError
    return means * (3 // len(means)), scales * (3 // len(scales))


@dataclass(frozen=True)
class Convention:
    framing: str
    levels: str
    """A key of `LEVELS`, or MEAN/SCALE in the order of `channels`, as a network's makers give them."""
    channels: str
    distance: str
    output_name: str = AUTO
    """The name of the output. `AUTO` is the likeliest."""
    input_side: str = AUTO
    """In pixels, where the file leaves it open. `AUTO` is the first usual one at which it runs."""

    def __str__(self) -> str:
        if self.levels not in LEVELS:
            levels = f"0 to 255 less {self.levels.replace('/', ' over ')}"
        else:
            named = {"imagenet": "ImageNet's levels", "vggface2": "VGGFace2's levels"}
            levels = named.get(self.levels, self.levels.replace("..", " to "))
        distance = self.distance.replace("euc", "Euc")
        return f"{FRAMINGS[self.framing].title} crop, {self.channels.upper()}, {levels}, {distance} distance"


ARCFACE = Convention("arcface", "-1..1", "rgb", "cosine")
SFACE = Convention("arcface", "0..255", "rgb", "cosine")
DLIB = Convention("dlib", "0..255", "rgb", "euclidean")

OPTIONS = {
    "levels": ("0..255", "-1..1", "0..1", "imagenet"),
    "framing": tuple(FRAMINGS),
    "channels": CHANNELS,
    "distance": DISTANCES,
}
"""The values that are tried for the fields of a convention. The fields that matter most come first."""
