"""Runs the benchmarks, or those that are named, each in a process of its own, and prints their table."""

import argparse
from statistics import median

from tests.revision import HERE, checked_out, result_in

NAMES = (
    "batch",
    "sweep",
    "pem",
    "elastic",
    "remedies",
    "error_rates",
    "drags",
    "evidence",
    "mesh",
    "network",
    "live",
    "enrolment",
    "large",
    "whole_set",
    "opening",
    "photos",
    "growth",
    "start",
    "shake",
)


def missed(value, target):
    relation, _, bound = target.partition(" ")
    if relation not in ("≤", "≥", "<"):
        return False
    bound = float(bound.split()[0].replace(",", ""))
    return value < bound if relation == "≥" else value > bound


def measured(checkout, name):
    """The rows of one of the checkout's own benchmarks: the value, unit and target of each, by its name."""
    if not (checkout / f"tests/benchmarks/{name}.py").exists():
        return {}
    rows = result_in(checkout, f"from tests.benchmarks.{name} import measure; result = list(measure())")
    return {what: (value, unit, target) for what, value, unit, target in rows}


def figure(value, unit, target):
    number = f"{value:,.0f}" if value >= 100 else f"{value:.4g}" if unit == "%" else f"{value:.3g}"
    return f"{number} {unit}"


def print_targets(names):
    print("| What | Measured | Target |\n|---|--:|---|", flush=True)
    for name in names:
        for what, (value, unit, target) in measured(HERE, name).items():
            flag = " **missed**" * missed(value, target)
            print(f"| {what} | {figure(value, unit, target)} | {target}{flag} |", flush=True)


def ratio(here, there):
    """Ours over theirs, marked if it is more than a fifth worse. The target says if more is better."""
    if not (here and there and there[0]) or here[1] != there[1]:
        return "–"
    quotient = here[0] / there[0]
    worse = quotient < 1 / 1.2 if here[2].startswith(("≥", "more")) else quotient > 1.2
    return f"{quotient:.2f}" + " **worse**" * worse


def medians(rounds):
    """Several rounds' rows as one, with the median of each figure that all of them have."""
    shared = [what for what in rounds[0] if all(what in each for each in rounds)]
    return {what: (median(each[what][0] for each in rounds), *rounds[0][what][1:]) for what in shared}


def print_ratios(names, revision, rounds):
    with checked_out(revision) as other:
        print(f"| What | {revision} | Here | Ratio |\n|---|--:|--:|--:|", flush=True)
        for name in names:
            turns = [(measured(other, name), measured(HERE, name)) for _ in range(rounds)]
            there, here = map(medians, zip(*turns, strict=True))
            for what in here | there:
                cells = (figure(*side[what]) if what in side else "–" for side in (there, here))
                print(
                    f"| {what} | {' | '.join(cells)} | {ratio(here.get(what), there.get(what))} |", flush=True
                )


def main():
    parser = argparse.ArgumentParser("./run benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"Some of {', '.join(NAMES)}.")
    parser.add_argument("--against", metavar="REV", help="Measure this revision too, and print the ratios.")
    parser.add_argument(
        "--rounds",
        type=int,
        default=1,
        metavar="N",
        help="With --against: take N turns each, and the medians.",
    )
    options = parser.parse_intermixed_args()
    for unknown in set(options.names) - set(NAMES):
        parser.error(f"There is no benchmark {unknown!r}: choose from {', '.join(NAMES)}.")
    if options.against:
        print_ratios(options.names or NAMES, options.against, options.rounds)
    else:
        print_targets(options.names or NAMES)


if __name__ == "__main__":
    main()
