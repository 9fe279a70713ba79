#!/usr/bin/env python3
"""Turns the output of shoal-bench into Markdown: geometric means, a grid of shapes, then every row. It can
also draw them.

A speed-up is taken against the faster of the vendor's time in the same run and the best peer in h100.tsv.
"""

import argparse
import csv
import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

LARGEST_SMALL_EIGH = 128
TYPE_STYLES = {"S": ("#e69f00", "^"), "D": ("#0072b2", "o"), "C": ("#009e73", "s"), "Z": ("#cc79a7", "D")}

Key = tuple[str, str, int, int]


@dataclass(frozen=True)
class Result:
    op: str
    type: str
    n: int
    batch: int
    ms: float
    peer_ms: float
    peer: str
    floor_ms: float

    @property
    def speedup(self) -> float:
        return self.peer_ms / self.ms

    @property
    def group(self) -> str:
        name = self.op.split(":")[0]
        if name == "eigh":
            return f"eigh, n {'≤' if self.n <= LARGEST_SMALL_EIGH else '>'} {LARGEST_SMALL_EIGH}"
        return "solve" if name.startswith("solve") else name


def read_table(path: Path) -> dict[Key, dict[str, str]]:
    lines = [line for line in path.read_text(encoding="utf-8-sig").splitlines() if not line.startswith("#")]
    rows = csv.DictReader(lines, delimiter="\t")
    return {(row["op"], row["type"], int(row["n"]), int(row["batch"])): row for row in rows if row["op"] != "op"}


def read_results(paths: list[Path], peers_path: Path) -> list[Result]:
    peers = read_table(peers_path)
    results = []
    for key, row in {key: row for path in paths for key, row in read_table(path).items()}.items():
        rivals = [(float(row["vendor_ms"]), "vendor, same run")]
        if key in peers:
            rivals.append((float(peers[key]["best_peer_ms"]), peers[key]["best_peer"]))
        peer_ms, peer = min((rival for rival in rivals if not math.isnan(rival[0])), default=(math.nan, "-"))
        results.append(Result(*key, float(row["shoal_ms"]), peer_ms, peer, float(row["floor_ms"])))
    return results


def by_group(results: list[Result]) -> dict[str, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[result.group].append(result)
    return groups


def markdown(header: list[str], rows: list[list[object]]) -> str:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return "-" if math.isnan(value) else f"{float(f'{value:.3g}'):g}"
        return str(value)

    lines = [header, ["---"] * len(header), *([cell(value) for value in row] for row in rows)]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def summary(results: list[Result]) -> str:
    """A row that failed leaves its group without a mean."""
    rows: list[list[object]] = []
    for group, members in by_group(results).items():
        speedups = [result.speedup for result in members]
        spread = [math.nan] * 2 if any(map(math.isnan, speedups)) else [min(speedups), max(speedups)]
        over_floor = geometric_mean(result.ms / result.floor_ms for result in members)
        failed = sum(math.isnan(result.ms) for result in members)
        rows.append([group, len(members), failed, geometric_mean(speedups), *spread, over_floor])
    return markdown(["operation", "rows", "failed", "speed-up", "worst", "best", "time / floor"], rows)


def grid(results: list[Result]) -> str:
    """A line for each type and order, with each op's milliseconds and speed-up."""
    batched = [result for result in results if not result.op.startswith("lra")]
    ops = list(dict.fromkeys(result.op for result in batched))
    cells = {(r.type, r.n, r.op): f"{r.ms:.3g} ({r.speedup:.1f}x)" for r in batched}
    shapes = sorted({(result.type, result.n) for result in batched})
    return markdown(["type", "n", *ops], [[*shape, *(cells.get((*shape, op), "") for op in ops)] for shape in shapes])


def details(results: list[Result]) -> str:
    header = ["op", "type", "n", "batch", "Shoal ms", "peer ms", "peer", "speed-up", "time / floor"]
    return markdown(
        header, [[r.op, r.type, r.n, r.batch, r.ms, r.peer_ms, r.peer, r.speedup, r.ms / r.floor_ms] for r in results]
    )


def plot(results: list[Result], path: Path) -> None:
    from matplotlib.figure import Figure  # only the plot needs it

    groups = by_group([result for result in results if not math.isnan(result.speedup)])
    columns = 4
    lines = max(1, math.ceil(len(groups) / columns))
    figure = Figure(figsize=(3 * columns, 2.6 * lines), layout="constrained")
    panels = list(figure.subplots(lines, columns, sharey=True, squeeze=False).flat)
    legend = {}
    for panel, (group, members) in zip(panels, groups.items(), strict=False):
        for name, (color, marker) in TYPE_STYLES.items():
            if points := [(result.n, result.speedup) for result in members if result.type == name]:
                sizes, speedups = zip(*points, strict=True)
                legend[name] = panel.scatter(sizes, speedups, s=18, color=color, marker=marker)
        panel.axhline(1, color="black", linewidth=0.8)
        panel.set_title(group)
        panel.loglog(base=2)
        panel.xaxis.set_major_formatter("{x:g}")
        panel.yaxis.set_major_formatter("{x:g}x")
        panel.grid(alpha=0.3)
    for panel in panels[len(groups) :]:
        panel.remove()
    figure.supxlabel("n")
    figure.supylabel("speed-up over the best peer")
    figure.legend(list(legend.values()), list(legend), loc="outside upper right", ncols=len(TYPE_STYLES))
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="tables from shoal-bench; a later row replaces its twin")
    parser.add_argument("--peers", type=Path, default=Path(__file__).with_name("h100.tsv"))
    parser.add_argument("--plot", type=Path, help="an .svg or .png file to write; needs Matplotlib 3.7")
    arguments = parser.parse_args()
    results = read_results(arguments.results, arguments.peers)
    print(summary(results), grid(results), details(results), sep="\n\n")
    if arguments.plot:
        plot(results, arguments.plot)


if __name__ == "__main__":
    main()
