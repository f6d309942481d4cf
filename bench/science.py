#!/usr/bin/env python3
"""Times OpenMM, pyFAI or silx on the one driver that the loader shows, and checks each against code without OpenCL."""
import argparse
import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from timing import report

rng = np.random.default_rng(1)


def is_near(got: np.ndarray, want: np.ndarray, tolerance: float) -> bool:
    return bool(np.linalg.norm(got - want) <= tolerance * np.linalg.norm(want))


def is_median(got: np.ndarray, image: np.ndarray) -> bool:
    """Of 5 x 5, away from the edges."""
    from scipy import ndimage

    return bool((got == ndimage.median_filter(image, 5))[2:-2, 2:-2].all())


class WaterBox:
    def __init__(self) -> None:
        from openmm import app, unit

        water = app.PDBFile(str(Path(app.__file__).parent / "data" / "tip3p.pdb"))
        self.system = app.ForceField("tip3p.xml").createSystem(water.topology, app.PME, 0.9 * unit.nanometer, app.HBonds)
        self.positions = water.positions

    def context(self, platform: str, positions: Any, **properties: str) -> Any:
        import openmm as mm

        integrator = mm.LangevinMiddleIntegrator(300, 1, 0.002)
        made = mm.Context(self.system, integrator, mm.Platform.getPlatformByName(platform), properties)
        made.setPositions(positions)
        return made

    def simulation(self) -> Any:
        made = self.context("OpenCL", self.positions, OpenCLPlatformIndex="0", DeviceIndex="0")
        made.setVelocitiesToTemperature(300, 1)
        return made

    def has_right_forces(self, simulated: Any) -> bool:
        from openmm import unit

        def forces(of: Any) -> np.ndarray:
            return of.getState(getForces=True).getForces(asNumpy=True).value_in_unit_system(unit.md_unit_system)

        reference = self.context("Reference", simulated.getState(getPositions=True).getPositions())
        return is_near(forces(simulated), forces(reference), 1e-3)


def openmm() -> None:
    water = WaterBox()
    simulated = water.simulation()

    def steps() -> None:
        simulated.getIntegrator().step(10)
        simulated.getState(getPositions=True)

    report("OpenMM, 10 steps of a water box with PME", steps, lambda: water.has_right_forces(simulated))


def pyfai() -> None:
    import pyFAI

    geometry = {"detector": "Pilatus1M", "dist": 0.1, "poni1": 0.08, "poni2": 0.07, "wavelength": 1e-10}
    integrator = pyFAI.load(geometry)
    frame = rng.poisson(100, integrator.detector.shape).astype(np.int32)

    def compare(name: str, method: Any, *bins: int) -> None:
        def integrate(*implementation: object) -> np.ndarray:
            result = method(frame, *bins, method=("bbox", "csr", *implementation), unit="2th_deg")
            # pyFAI would fall back on other code without a word.
            assert result.method.impl_lower == implementation[0], result.method
            return result.intensity

        report(name, lambda: integrate("opencl", (0, 0)), lambda: is_near(integrate("opencl", (0, 0)), integrate("cython"), 1e-5))

    compare("pyFAI, CSR integration in 1D", integrator.integrate1d, 1000)
    compare("pyFAI, CSR integration in 2D", integrator.integrate2d, 500, 90)


def silx() -> None:
    from scipy import ndimage
    from silx.opencl.convolution import Convolution
    from silx.opencl.medfilt import MedianFilter2D

    image, device = rng.random((1024, 1024), np.float32), {"platformid": 0, "deviceid": 0}
    part = image[:256, :256].copy()
    median = MedianFilter2D(part.shape, (5, 5), **device)
    report("silx, median of 5 x 5", lambda: median.medfilt2d(part), lambda: is_median(median.medfilt2d(part), part))

    def convolve(name: str, kernel: np.ndarray, whole_kernel: np.ndarray) -> None:
        convolution = Convolution(image.shape, kernel, **device)
        report(name, lambda: convolution(image), lambda: is_near(convolution(image), ndimage.convolve(image, whole_kernel), 1e-5))

    line, square = np.hanning(11)[1:-1].astype(np.float32), rng.random((5, 5), np.float32)
    convolve("silx, separable convolution of 9", line, np.outer(line, line))
    convolve("silx, convolution of 5 x 5", square, square)


if __name__ == "__main__":
    programs = {program.__name__: program for program in [openmm, pyfai, silx]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", choices=programs)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    programs[parser.parse_args().program]()
