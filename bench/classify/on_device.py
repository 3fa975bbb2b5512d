#!/usr/bin/env python3
"""Classifies random pixels on a GPU, beside PyTorch and scikit-learn.

Usage: on_device.py BENCH_CLASSIFY [ml] [forest] [knn]
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]


def make_scene(bands: int, classes: int, count: int, wrong_labels: float = 0) -> tuple[Array, Array]:
    """Overlapping classes with correlated bands, as reflectances are. The pixels come in random order."""
    random = np.random.default_rng(1)
    means = random.uniform(1000, 1800, (classes, bands))
    mixing = random.normal(0, 50, (classes, bands, bands)) + random.normal(0, 120, (classes, 1, bands))
    labels = random.integers(classes, size=count)
    values = random.normal(size=(count, bands))
    for index in range(classes):
        values[labels == index] = values[labels == index] @ mixing[index] + means[index]
    labels = np.where(random.random(count) < wrong_labels, random.integers(classes, size=count), labels)
    return values.astype(np.int16), labels.astype(np.uint8)


def run_kernwerk(
    method: str, samples: Array, labels: Array, pixels: Array, count: int
) -> tuple[dict[str, float], Array]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        samples.astype(np.float64).tofile(folder / "samples")
        labels.tofile(folder / "labels")
        pixels.tofile(folder / "pixels")
        lines = subprocess.check_output([sys.argv[1], name, method, str(count)], text=True).splitlines()
        figures = {key: float(value) for key, value in map(str.split, lines)}
        return figures, np.fromfile(folder / "classes", np.uint8)


def median_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(4):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def report(what: str, ours: float, peer: str, theirs: float) -> None:
    print(
        f"{what}: {ours / 1e6:,.1f} Mpixel/s; {peer}: {theirs / 1e6:,.2f}; {ours / theirs:.2f}x", flush=True
    )


def require(holds: object, what: str) -> None:
    if not holds:
        sys.exit(f"wrong result: {what}")


def ml() -> None:
    import torch

    pixels, truth = make_scene(6, 8, 1 << 20)
    samples, labels = pixels[:8000], truth[:8000]
    figures, classes = run_kernwerk("ml", samples, labels, pixels, 1 << 27)

    members = [torch.tensor(samples[labels == index], dtype=torch.float64).cuda() for index in range(8)]
    means = torch.stack([rows.mean(0) for rows in members])
    factors = torch.linalg.cholesky(torch.stack([rows.T.cov() for rows in members]))
    whitening, offsets = factors.inverse().mT, 2 * factors.diagonal(dim1=1, dim2=2).log().sum(1)

    def by_class(x: Any, kind: Any = torch.float32) -> Any:
        x = x.to(kind)
        parts = zip(means.to(kind), whitening.to(kind), offsets.to(kind), strict=True)
        return torch.stack([((x - m) @ w).square().sum(1) + offset for m, w, offset in parts], 1).argmin(1)

    shifts, weights = -(means[:, None] @ whitening).flatten().float(), torch.cat(list(whitening), 1).float()

    def at_once(x: Any) -> Any:
        return (
            torch.addmm(shifts, x.float(), weights).square_().view(-1, 8, 6).sum(2) + offsets.float()
        ).argmin(1)

    given = torch.tensor(pixels).cuda()
    require((by_class(given, torch.float64).cpu().numpy() == classes).all(), "ml differs from float64")
    many = given.repeat(16, 1)

    def rate(form: Callable[[Any], Any]) -> float:
        require((form(given).cpu().numpy() != classes).mean() < 1e-4, "PyTorch differs")
        return len(many) / median_seconds(lambda: form(many)[0].item())

    report("ml on the device", figures["device"], "PyTorch, class by class", rate(by_class))
    report("ml on the device", figures["device"], "PyTorch, one product", rate(at_once))
    for memory in "pinned", "pageable":
        report(f"ml from {memory} memory", figures[memory], "pinned upload", figures["upload"])


def forest() -> None:
    from sklearn.ensemble import RandomForestClassifier

    pixels, truth = make_scene(7, 5, 1 << 20, wrong_labels=0.13)
    samples, labels, trial = pixels[:20000], truth[:20000], pixels[-(1 << 19) :].astype(np.float32)
    figures, classes = run_kernwerk("forest", samples, labels, pixels, 1 << 24)
    peer = RandomForestClassifier(100, n_jobs=-1, random_state=0).fit(samples, labels)
    ours, theirs = (
        np.mean(found == truth[-len(trial) :]) for found in (classes[-len(trial) :], peer.predict(trial))
    )
    require(ours > theirs - 0.005, f"the forest gets {ours:.2%} right, and scikit-learn's {theirs:.2%}")
    nodes = sum(tree.tree_.node_count for tree in peer.estimators_)
    rate = len(trial) / median_seconds(lambda: peer.predict(trial))
    report(
        f"forest of {figures['nodes']:,.0f} nodes", figures["device"], f"scikit-learn, {nodes:,} nodes", rate
    )


def knn() -> None:
    from sklearn.neighbors import KNeighborsClassifier

    pixels, truth = make_scene(7, 5, 1 << 20)
    samples, labels, trial = pixels[:4000], truth[:4000], pixels[-(1 << 17) :].astype(np.float32)
    figures, classes = run_kernwerk("knn", samples, labels, pixels, 1 << 23)
    for search in "kd_tree", "brute":
        peer = KNeighborsClassifier(5, algorithm=search, n_jobs=-1).fit(samples.astype(np.float32), labels)
        require(
            np.mean(peer.predict(trial) != classes[-len(trial) :]) < 1e-3, "5-NN differs from scikit-learn"
        )
        rate = len(trial) / median_seconds(lambda peer=peer: peer.predict(trial))  # type: ignore[misc]
        report("5-NN on 4,000 samples", figures["device"], f"scikit-learn, {search}", rate)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    cases = {"ml": ml, "forest": forest, "knn": knn}
    for case in sys.argv[2:] or cases:
        cases[case]()
