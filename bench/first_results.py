#!/usr/bin/env python3
"""Prints the seconds from a program's first use of OpenCL to its first result. The caller provides an empty cache."""
import argparse
import logging
import sys
import time
import warnings
from collections.abc import Callable

import numpy as np
import science

# A program does its imports and its work without OpenCL, and returns the rest. That returns a check of its result.
Check = Callable[[], bool]
Start = Callable[[], Check]


def openmm() -> Start:
    water = science.WaterBox()

    def start() -> Check:
        simulated = water.simulation()
        simulated.getIntegrator().step(1)
        simulated.getState(getPositions=True)
        return lambda: water.has_right_forces(simulated)

    return start


def silx() -> Start:
    from scipy import ndimage
    from silx.opencl.convolution import Convolution
    from silx.opencl.medfilt import MedianFilter2D

    image, square = science.rng.random((256, 256), np.float32), science.rng.random((5, 5), np.float32)

    def start() -> Check:
        median = MedianFilter2D(image.shape, (5, 5), platformid=0, deviceid=0).medfilt2d(image)
        blurred = Convolution(image.shape, square, platformid=0, deviceid=0)(image)
        return lambda: science.is_median(median, image) and science.is_near(blurred, ndimage.convolve(image, square), 1e-5)

    return start


def luxcore() -> Start:
    """A glossy floor under a white sky, until the film has one sample for each pixel."""
    import pyluxcore as lux

    def properties(text: str) -> object:
        made = lux.Properties()
        made.SetFromString(text)
        return made

    lux.Init()
    lux.SetLogHandler(None)
    scene, side = lux.Scene(), 64
    scene.Parse(properties("""
        scene.camera.lookat.orig = 0 -3 2
        scene.camera.lookat.target = 0 0 0
        scene.lights.sky.type = constantinfinite
        scene.materials.paint.type = glossy2
        scene.objects.floor.material = paint
        scene.objects.floor.vertices = -1 -1 0 1 -1 0 1 1 0 -1 1 0
        scene.objects.floor.faces = 0 1 2 0 2 3"""))
    settings = properties(f"""
        renderengine.type = PATHOCL
        opencl.cpu.use = 1
        opencl.native.threads.count = 0
        opencl.task.count = 8192
        film.width = {side}
        film.height = {side}""")

    def start() -> Check:
        session = lux.RenderSession(lux.RenderConfig(settings, scene))
        session.Start()
        session.UpdateStats()
        while session.GetStats().Get("stats.renderengine.pass").GetInt() < 1:
            time.sleep(0.05)
            session.UpdateStats()

        def shows_floor_and_sky() -> bool:
            session.Stop()
            picture = np.zeros((side, side, 3), np.float32)
            session.GetFilm().GetOutputFloat(lux.FilmOutputType.RGB, picture)
            return bool(0.1 < picture[28:36, 28:36].mean() < 0.9 * picture[-4:].mean())

        return shows_floor_and_sky

    return start


if __name__ == "__main__":
    programs = {program.__name__: program for program in [openmm, silx, luxcore]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", choices=programs)
    name = parser.parse_args().program
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    start = programs[name]()
    before = time.perf_counter()
    is_right = start()
    seconds = time.perf_counter() - before
    if not is_right():
        sys.exit(f"{name}: wrong result")
    print(f"first result of {name}", seconds, sep="\t", flush=True)
