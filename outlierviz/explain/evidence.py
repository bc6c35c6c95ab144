"""Where on the test face one candidate beats another: a map whose sum is the gap between their scores."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from outlierviz.core.types import Floats, Integers, Mask
from outlierviz.explain.trial import RegionTrial
from outlierviz.imaging.geometry import shrink
from outlierviz.imaging.opencv import serial_opencv
from outlierviz.imaging.regions import REGIONS, region_map, view_region_map
from outlierviz.imaging.samples import Sample
from outlierviz.methods.base import Method
from outlierviz.methods.panels import Bars, Picture

SMOOTHING = 0.08
"""The σ of the blur that turns the pixels' speckle into a picture, in distances between the eyes."""
TIE = 0.15
"""A region with less than this share of the strongest region's evidence gets no letter."""
BORDER = "unseen border"
"""The region of the pixels that lie outside a photo, and that its crop had to invent."""


@serial_opencv
def _blurred(values: Floats, sigma: float) -> Floats:
    """Three box filters are nearly a Gaussian, and as quick at any σ. A reflected border keeps the sum."""
    side = 2 * round(sigma - 0.5) + 1
    for _ in range(3):
        values = np.asarray(cv2.blur(values, (side, side), borderType=cv2.BORDER_REFLECT))
    return values


@dataclass(frozen=True, eq=False)
class CoveredPart:
    """The part of a crop that a cover hides."""

    name: str
    """Such as "scarf", or just "cover"."""
    mask: Mask


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    """Why candidate A's score differs from candidate B's. Every figure is positive where it favours A.

    Attributes
    ----------
    people : (str, str)
        A and B.
    gap : float
        By how much A's score is the better one.
    values : ndarray of shape (h, w)
        Each pixel's part of the gap, smoothed. It covers the test crop, at the method's own resolution.
    regions : dict of str to float
        Each named region's part of the gap.
    sentence : str
        Which region decides, as taking each out in turn showed.
    exact : bool
        False if the map is estimated from how the scores change when patches of the face are replaced.
    final : bool
        False for a first, coarse estimate, which is never exported.
    parts : tuple of (Method, Evidence)
        For a blend, what each of its methods gave, on that method's own crop. Their gaps add up to `gap`.
    """

    people: tuple[str, str]
    gap: float
    unit: float
    """The larger of the two scores. Figures are shown as percentages of it, as the verdict's lead is."""
    raw: Floats
    """Each pixel's part of the gap, before smoothing."""
    sample: Sample
    cover: CoveredPart | None
    exact: bool = True
    final: bool = True
    parts: "tuple[tuple[Method, Evidence], ...]" = ()
    border: Mask | None = None
    """The pixels that one of the crops had to invent."""
    trial: RegionTrial | None = None

    def __repr__(self) -> str:
        return f"<Evidence: {self.title}>"

    @cached_property
    def _eyes(self) -> Floats:
        return self.sample.alignment.to_crop(np.array(self.sample.eyes)).round(1)

    @cached_property
    def _numbers(self) -> Integers:
        """Each pixel's index into `regions`."""
        (height, width), ((a, b), (c, d)) = self.raw.shape, self._eyes.tolist()
        template = self.sample.template
        if template.turn is None:
            numbers = region_map((height, width), ((a, b), (c, d)), template.size)
        else:
            numbers = view_region_map((height, width), template.size, template.turn)
        for number, mask in enumerate(self._own_regions.values(), len(REGIONS)):
            inside = cv2.resize(mask.view(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
            numbers = np.where(inside, np.uint8(number), numbers)
        return numbers

    @cached_property
    def _own_regions(self) -> dict[str, Mask]:
        """The regions that show no part of the face. A later one lies over an earlier one."""
        masks = {}
        if self.border is not None:
            masks[BORDER] = self.border
        if self.cover:
            masks[self.cover.name] = self.cover.mask
        return masks

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return *REGIONS, *self._own_regions

    def mask(self, region: str) -> Mask:
        """The pixels of `values` that belong to a region."""
        return np.asarray(self._numbers == (self._names.index(region) if region in self._names else -1))

    @cached_property
    def regions(self) -> dict[str, float]:
        """Those that are in sight. A cover is a region of its own, and so is an invented border."""
        if self.parts:
            of_parts = [part.regions for _, part in self.parts]
            names = dict.fromkeys(name for regions in of_parts for name in regions)
            return {name: sum(regions.get(name, 0.0) for regions in of_parts) for name in names}
        numbers = self._numbers.ravel().astype(np.intp)
        totals = np.bincount(numbers, self.raw.ravel(), len(self._names))
        areas = np.bincount(numbers, minlength=len(self._names))
        return {
            name: float(total) for name, total, area in zip(self._names, totals, areas, strict=True) if area
        }

    @cached_property
    def values(self) -> Floats:
        if self.parts:  # A blend is made of smooth maps.
            return self.raw
        sigma = SMOOTHING * math.dist(*self._eyes) * self.raw.shape[1] / self.sample.template.size[1]
        if self.sample.seen is None:
            return _blurred(self.raw, sigma)
        # Each pixel's evidence is shared out among the seen pixels around it.
        seen = (shrink(self.sample.seen.astype(np.float32), self.raw.shape[:2]) > 0.5) | (self.raw != 0)
        shares = self.raw / np.maximum(_blurred(seen.astype(float), sigma), 1e-9)
        return np.asarray(_blurred(shares, sigma) * seen)

    @property
    def title(self) -> str:
        ahead, behind = self.people[:: 1 if self.gap >= 0 else -1]
        return f"Why {ahead} and not {behind}" if self.gap else f"Where {ahead} and {behind} differ"

    @property
    def sentence(self) -> str:
        """What the `trial` showed, which is run when this is first read. Empty for a map that has none."""
        return self.trial.sentence if self.trial else ""

    def _letters(self) -> Iterator[tuple[str, float, float]]:
        """Each candidate's letter, at the peak of the region that favours them most, unless that is a tie."""
        (height, width), totals = self.values.shape, self.regions
        for letter, sign in (("A", 1), ("B", -1)):
            total, name = max((sign * total, name) for name, total in totals.items())
            if total > TIE * max(map(abs, totals.values())):
                y, x = divmod(int((sign * self.values * self.mask(name)).argmax()), width)
                yield letter, (x + 0.5) / width, (y + 0.5) / height

    @cached_property
    def picture(self) -> Picture:
        """The test face, tinted. A value is A's lead in percent, were the whole face like that pixel."""
        lead = self.values * (100 * self.values.size / self.unit)
        crop = self.sample.crop
        reach = 0.7 * float(abs(lead).max()) or 1.0
        unseen = [mask for mask in (self.sample.unseen, self.border) if mask is not None]
        return Picture(
            "",
            lead,
            (-reach, reach),
            "diverging",
            "A's lead (%)",
            ("for B", "for A"),
            backdrop=crop if crop.ndim == 2 else crop.mean(axis=2),
            letters=tuple(self._letters()),
            unseen=np.logical_or.reduce(unseen) if unseen else None,
        )

    @property
    def halves(self) -> tuple[Picture, Picture]:
        """The `picture` in two, without its key: what speaks for A, and what speaks for B."""
        whole = replace(self.picture, quantity="", ends=None, letters=())
        return replace(whole, values=whole.values.clip(min=0)), replace(
            whole, values=whole.values.clip(max=0)
        )

    @cached_property
    def bars(self) -> Bars:
        """Each region's part of A's lead, in percent."""
        totals = 100 * np.array(list(self.regions.values())) / self.unit
        a, b = self.people
        what = "Parts" if self.exact else "Estimated parts"
        caption = f"{what} of the {100 * abs(self.gap) / self.unit:.1f}% lead"
        return Bars(
            "", tuple(self.regions), totals, (f"for {b}", f"for {a}"), "part of A's lead (%)", caption
        )
