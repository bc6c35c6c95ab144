"""Whether the findings name causes that were planted, and claim none where the failures fell by lot.

    OUTLIERVIZ_DATASETS=… python -m tests.benchmarks.findings labels|factors [SET…] [--model FILE]

A test image's scores and measures depend on no other test image. So each set is scored once as it is and once
for each kind of damage, and a trial relabels or mixes those results.
"""

import argparse
import math
import os
import random
from dataclasses import replace
from pathlib import Path

import numpy as np

import outlierviz as ov
from outlierviz.data import faces
from outlierviz.data.images import ImageArray
from outlierviz.evaluation.findings.factors import factors, listed_traits, measured_traits
from outlierviz.evaluation.findings.suspects import suspects
from outlierviz.evaluation.run import evaluate
from outlierviz.matching.settings import Settings

SETS = {"demo": None, "london": "london", "caltech": "caltech", "mfr2": "mfr2.csv", "cfp": "cfp"}
TRIALS, SHUFFLES = 100, 1000
PLANTED_LABELS = 10
EYE_SHIFT = 0.25  # In eye distances.
DAMAGE = {"A cover": "sunglasses:1+scarf:1", "Blur": "blur:20", "Doubtful eye": None}


def with_people(run, people):
    """The run as if these images, gallery ones too, had been filed under other people."""

    def side(entries):
        return tuple(replace(entry, person=people.get(entry.name, entry.person)) for entry in entries)

    return replace(
        run, split=replace(run.split, gallery=side(run.split.gallery), probes=side(run.split.probes))
    )


def swapped_labels(run, draw):
    first = draw.choice(run.split.probes)
    second = draw.choice([entry for entry in run.split.probes if entry.person != first.person])
    return with_people(run, {first.name: second.person, second.name: first.person}), {first.name, second.name}


def swapped_gallery_photos(run, draw):
    """Each of two people has the other's photo."""
    first, second = draw.sample(run.enrolled, 2)
    return with_people(run, {first.name: second.person, second.name: first.person}), {first.name, second.name}


def stranger_in_gallery(run, draw):
    """One person's only photo is that of someone who is otherwise absent."""
    victim, stranger = draw.sample(run.enrolled, 2)
    rows = [row for row, entry in enumerate(run.split.probes) if entry.person != stranger.person]
    columns = [column for column, entry in enumerate(run.enrolled) if entry is not victim]
    split = replace(
        run.split,
        gallery=tuple(run.enrolled[column] for column in columns),
        probes=tuple(run.split.probes[row] for row in rows),
    )
    fewer = replace(run, split=split, scores=run.scores[np.ix_(rows, columns)], measurements={})
    return with_people(fewer, {stranger.name: victim.person}), {stranger.name}


def many_wrong_labels(run, draw):
    chosen = draw.sample(run.split.probes, PLANTED_LABELS)
    people = {entry.name: draw.choice([p for p in run.people if p != entry.person]) for entry in chosen}
    return with_people(run, people), set(people)


def measure_labels(run):
    draw = random.Random(0)
    print(f"  suspects as it is: {len(suspects(run))}")
    for plant in (swapped_labels, swapped_gallery_photos, stranger_in_gallery):
        led = 0
        for _ in range(TRIALS):
            spoilt, planted = plant(run, draw)
            led += any(suspect.image in planted for suspect in suspects(spoilt)[:1])
        print(f"  {plant.__name__}: leads in {led} of {TRIALS}")
    held, others = [], []
    for _ in range(TRIALS):
        spoilt, planted = many_wrong_labels(run, draw)
        listed = {suspect.image for suspect in suspects(spoilt)}
        held.append(len(listed & planted))
        others.append(len(listed - planted))
    enough = np.mean((np.array(held) >= 9) & (np.array(others) <= 5))
    print(
        f"  of {PLANTED_LABELS} wrong labels, {np.mean(held):.1f} are listed, "
        f"with {np.mean(others):.1f} others "
        f"(at most {max(others)}); 9 with at most 5 others in {enough:.0%} of trials"
    )


def damaged(run, degradation, draw):
    """The run with the damage in the very pixels of every test image, or else with their eyes shifted."""

    def spoilt(entry):
        if entry.eyes is None:
            return entry
        if degradation is None:
            angle, length = draw.uniform(0, 2 * math.pi), EYE_SHIFT * math.dist(*entry.eyes)
            return entry.with_eyes(np.add(entry.eyes, (length * math.cos(angle), length * math.sin(angle))))
        layers = Settings(degrade=degradation).layers
        pixels = faces.photo(entry, 1, run.template, layers, display=True).pixels
        return replace(entry, array=ImageArray.of(pixels))

    return evaluate(run.dataset.updated(*map(spoilt, run.split.probes)), run.settings)


def failed_in(run):
    return {failure.entry.name for failure in run.failures}


def measure_factors(run):
    draw = random.Random(0)
    outcomes = [outcome for outcome in run.outcomes if outcome.status.counted]
    names = [outcome.entry.name for outcome in outcomes]
    listed, clean = listed_traits(outcomes), measured_traits(run, outcomes)
    for factor in factors(outcomes, failed_in(run), [listed, clean]):
        print(f"  as it is: {factor.sentence}")
    for cause, degradation in DAMAGE.items():
        spoilt_run = damaged(run, degradation, draw)
        spoilt = measured_traits(spoilt_run, spoilt_run.outcomes)
        led = listed_too = claimed = 0
        for _ in range(TRIALS):
            third = set(draw.sample(names, len(names) // 3))
            failed = (failed_in(run) - third) | (failed_in(spoilt_run) & third)
            mixed = {
                trait: (before - third) | (after & third)
                for (trait, after), before in zip(spoilt.items(), clean.values(), strict=True)
            }
            found = factors(outcomes, failed, [listed, mixed])
            led += any(cause.removeprefix("A ") in factor.name for factor in found[:1])
            listed_too += any(cause.removeprefix("A ") in factor.name for factor in found)
            for _ in range(SHUFFLES // TRIALS):
                claimed += bool(factors(outcomes, set(draw.sample(names, len(failed))), [listed, mixed]))
        print(
            f"  {cause} (failures {len(run.failures)} → {len(spoilt_run.failures)} if on all): "
            f"leads in {led} of {TRIALS}, and is listed in {listed_too}; "
            f"a factor is claimed in {claimed} of {SHUFFLES} shuffles"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["labels", "factors"])
    parser.add_argument("sets", nargs="*", default=list(SETS)[:4])
    parser.add_argument("--model", help="a network's ONNX file, in place of the outlier method")
    options = parser.parse_args()
    method = {"method": "network", "model": options.model} if options.model else {}
    for name in options.sets:
        data = ov.load(Path(os.environ["OUTLIERVIZ_DATASETS"]) / SETS[name]) if SETS[name] else ov.load()
        run = ov.evaluate(data, protocol="first:1", **method)
        print(name, run)
        (measure_labels if options.kind == "labels" else measure_factors)(run)


if __name__ == "__main__":
    main()
