#!/usr/bin/python3
"""Maps 7000 x 7000 pixels of 7 bands on the CPU, beside GDAL, GRASS and Orfeo ToolBox.

Needs Debian's python3-gdal, grass-core, otb-bin, openmpi-bin and time. Scenes and models are kept in FOLDER.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal

SIDE = 7000
BANDS = [f"b{number}" for number in range(1, 8)]
Array = np.ndarray[Any, Any]
clock: Callable[[], float] = time.perf_counter


def run(*words: object) -> str:
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{words[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return statistics.median(times)


def read(path: object) -> Array:
    values: Array = gdal.Open(str(path)).ReadAsArray()
    return values


def require_agreement(path: str, least: float) -> None:
    theirs = read(path)
    share = np.mean(read("map.tif")[: len(theirs)] == theirs)
    if share < least:
        sys.exit(f"wrong result: only {share:.2%} of {path} agrees with kernwerk's map")


def report(what: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{what}: {ours:.2f} s; {peer}: {theirs:.2f} s; {theirs / ours:.2f}x", flush=True)


class Bench:
    def __init__(self, kernwerk: Path, chiapas: Path, rows: int) -> None:
        self.classify = [kernwerk, "classify"]
        self.source = chiapas / "LE70220491999322EDC01_stack.tif"
        self.polygons = chiapas / "training_data.shp"
        self.rows = rows

    def scene(self, rows: int = SIDE, compress: str = "NONE") -> str:
        path = f"scene-{rows}-{compress}.tif"
        if not Path(path).exists():
            source = gdal.Open(str(self.source))
            options = ["TILED=YES", f"COMPRESS={compress}", "ZLEVEL=1"]
            scene = gdal.GetDriverByName("GTiff").Create(path, SIDE, rows, 7, gdal.GDT_Int16, options)
            scene.SetGeoTransform(source.GetGeoTransform())
            scene.SetProjection(source.GetProjection())
            strip = np.tile(source.ReadAsArray()[:7], (1, 1, SIDE // 250))
            for top in range(0, rows, 256):
                scene.WriteArray(strip[:, np.arange(top, min(top + 256, rows)) % 250], 0, top)
        return path

    def model(self, name: str) -> str:
        path = f"{name}.json"
        if not Path(path).exists():
            table = f"{name}.csv"
            np.savetxt(table, self.samples(name), "%d", ",", header=",".join([*BANDS, "class"]), comments="")
            run(*self.classify, "train", table, "--method", "ml" if name == "ml" else "forest", "-o", path)
            self.predict(name, self.scene(1))  # Builds the kernels.
        return path

    def label_raster(self) -> str:
        labels = gdal.Translate(
            "labels.tif", str(self.source), bandList=[8], outputType=gdal.GDT_Byte, noData=0
        )
        gdal.Rasterize(labels, str(self.polygons), attribute="id")
        return "labels.tif"

    def samples(self, name: str) -> Array:
        """The polygons' pixels; or for `noisy`, 20,000 pixels with their ml class, some redrawn."""
        pixels = read(self.source)[:7].reshape(7, -1).T
        if name != "noisy":
            labels = read(self.label_raster()).ravel()
            return np.column_stack([pixels[labels > 0], labels[labels > 0]])
        self.predict("ml", self.scene(250))
        random = np.random.default_rng(1)
        labels = read("map.tif")[:, :250].ravel()
        labels = np.where(random.random(len(labels)) < 0.085, random.integers(1, 6, len(labels)), labels)
        chosen = random.choice(len(labels), 20_000, replace=False)
        return np.column_stack([pixels[chosen], labels[chosen]])

    def predict(self, name: str, scene: str, *launcher: object) -> str:
        options = ["--model", self.model(name), "--by-position", "--device", "cpu", "-o", "map.tif"]
        return run(*launcher, *self.classify, "predict", scene, *options)

    def whole_from_part(self, work: Callable[[str], object]) -> float:
        """The start, which a scene of one row measures, is counted once."""
        row, part = self.scene(1), self.scene(self.rows)
        start = seconds(lambda: work(row))
        return start + (seconds(lambda: work(part)) - start) * SIDE / self.rows

    def ml(self) -> None:
        self.model("ml")
        for compress in "NONE", "DEFLATE":
            self.beside_gdal(self.scene(SIDE, compress))

    def beside_gdal(self, scene: str) -> None:
        ours = seconds(lambda: self.predict("ml", scene), 3)
        classes = read("map.tif")

        def read_and_write() -> None:
            source = gdal.OpenEx(scene, open_options=["NUM_THREADS=ALL_CPUS"])
            options = ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1", "NUM_THREADS=ALL_CPUS"]
            copy = gdal.GetDriverByName("GTiff").Create("copy.tif", SIDE, SIDE, 1, gdal.GDT_Byte, options)
            strip = np.empty((7, 256, SIDE), np.int16)
            for top in range(0, SIDE, 256):
                height = min(256, SIDE - top)
                source.ReadAsArray(0, top, SIDE, height, strip[:, :height])
                copy.WriteArray(classes[top : top + height], 0, top)

        report(f"ml, {scene}", ours, "GDAL reading and writing", seconds(read_and_write, 3))

    def grass(self) -> None:
        def session(script: str) -> None:
            run("grass", "grassdata/PERMANENT", "--exec", "sh", "-ec", script)

        def load(scene: str) -> str:
            return f"r.in.gdal --o input={scene} output=scene; g.region raster=scene.1; "

        group = "group=scene subgroup=all signaturefile=classes"
        if not Path("grassdata").exists():
            run("grass", "-c", self.source, "-e", "grassdata")
            session(
                f"{load(self.scene(250))} r.in.gdal input={self.label_raster()} output=labels; "
                f"i.group group=scene subgroup=all input={','.join(f'scene.{band[1]}' for band in BANDS)}; "
                f"i.gensig trainingmap=labels {group}"
            )
        export = "r.out.gdal --o input=map output=grass.tif createopt=TILED=YES,COMPRESS=DEFLATE,ZLEVEL=1"
        theirs = self.whole_from_part(
            lambda scene: session(f"{load(scene)} i.maxlik --o {group} output=map; {export}")
        )
        self.model("ml")
        scene = self.scene()
        report("ml", seconds(lambda: self.predict("ml", scene), 3), "GRASS", theirs)
        require_agreement("grass.tif", 0.999)

    def orfeo_model(self, name: str) -> str:
        path = f"{name}.rf"
        if not Path(path).exists():
            point = {"type": "Point", "coordinates": [0, 0]}
            rows = [dict(zip([*BANDS, "class"], row, strict=True)) for row in self.samples(name).tolist()]
            features = [{"type": "Feature", "properties": row, "geometry": point} for row in rows]
            Path("samples.geojson").write_text(
                json.dumps({"type": "FeatureCollection", "features": features})
            )
            gdal.VectorTranslate("samples.shp", "samples.geojson")
            settings = {"nbtrees": 100, "max": 100, "min": 1, "acc": 0}
            forest = [word for key, value in settings.items() for word in (f"-classifier.rf.{key}", value)]
            inputs = ["-io.vd", "samples.shp", "-cfield", "class", "-feat", *BANDS]
            run("otbcli_TrainVectorClassifier", *inputs, "-io.out", path, "-classifier", "rf", *forest)
        return path

    def beside_orfeo(self, name: str, our_seconds: Callable[[], float]) -> None:
        model = self.orfeo_model(name)
        our_nodes = sum(
            len(tree["nodes"]) for tree in json.loads(Path(self.model(name)).read_text())["trees"]
        )
        their_nodes = len(re.findall(r"\bdepth:", Path(model).read_text()))
        output = "orfeo.tif?&gdal:co:TILED=YES&gdal:co:COMPRESS=DEFLATE&gdal:co:ZLEVEL=1"
        theirs = self.whole_from_part(
            lambda scene: run(
                "otbcli_ImageClassifier", "-in", scene, "-model", model, "-out", output, "uint8"
            )
        )
        report(
            f"forest of {our_nodes:,} nodes", our_seconds(), f"Orfeo ToolBox, {their_nodes:,} nodes", theirs
        )
        require_agreement("orfeo.tif", 0.95)

    def forest(self) -> None:
        scene = self.scene()
        self.beside_orfeo("forest", lambda: seconds(lambda: self.predict("forest", scene)))

    def noisy(self) -> None:
        self.beside_orfeo("noisy", lambda: self.whole_from_part(lambda scene: self.predict("noisy", scene)))

    def memory(self) -> None:
        parts = []
        for index in range(10):
            left, top = 30 * SIDE * (index % 5), 30 * SIDE * (index // 5)
            bounds = [left, top + 30 * SIDE, left + 30 * SIDE, top]
            parts.append(
                gdal.Translate(f"part-{index}.vrt", self.scene(), outputBounds=bounds).GetDescription()
            )
        gdal.BuildVRT("tenfold.vrt", parts).FlushCache()
        for name, scene in ("ml", self.scene()), ("ml", "tenfold.vrt"), ("noisy", self.scene(self.rows)):
            peak = int(self.predict(name, scene, "time", "-f", "%M").split()[-1])
            print(f"peak memory, {name}, {scene}: {peak / 1024:.0f} MiB", flush=True)

    def ranks(self) -> None:
        scene = self.scene(self.rows)
        self.model("noisy")
        mpirun = [
            "mpirun",
            "--allow-run-as-root",
            "--bind-to",
            "core",
            "-x",
            "POCL_MAX_PTHREAD_COUNT=1",
            "-n",
        ]
        one = seconds(lambda: self.predict("noisy", scene, *mpirun, 1))
        os.replace("map.tif", "one-rank.tif")
        two = seconds(lambda: self.predict("noisy", scene, *mpirun, 2))
        report(f"noisy forest, {self.rows} rows, two ranks", two, "one rank", one)
        require_agreement("one-rank.tif", 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernwerk", type=Path, help="the program")
    parser.add_argument("chiapas", type=Path, help="the folder with that scene and its polygons")
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="+", choices=["ml", "grass", "forest", "noisy", "memory", "ranks"])
    parser.add_argument("--rows", type=int, default=SIDE, help="slow runs take only these, and are scaled up")
    parser.add_argument("--cpu-time", action="store_true", help="in place of wall time, for a busy machine")
    arguments = parser.parse_args()
    if arguments.cpu_time:
        clock = cpu_seconds
    bench = Bench(arguments.kernwerk.resolve(), arguments.chiapas.resolve(), arguments.rows)
    arguments.folder.mkdir(exist_ok=True)
    os.chdir(arguments.folder)
    gdal.UseExceptions()
    gdal.SetCacheMax(64 << 20)
    for case in arguments.cases:
        getattr(bench, case)()
