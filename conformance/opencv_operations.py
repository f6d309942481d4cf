"""OpenCV's operations on a `UMat`, which run its OpenCL kernels, against the same on an array."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy
import pytest

ROTATION = numpy.array([[0.0, 1.0, 3.0], [-1.0, 0.0, 100.0]])


def grey(picture: Any) -> Any:
    return cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)


def floats(picture: Any) -> Any:
    return cv2.multiply(grey(picture), 1 / 255, dtype=cv2.CV_32F)  # type: ignore[call-overload]


# Each with the greatest difference that rounding explains.
OPERATIONS: dict[str, tuple[Callable[[Any], Any], float]] = {
    "addWeighted": (lambda picture: cv2.addWeighted(picture, 0.25, cv2.flip(picture, 1), 0.75, 3), 1),
    "cvtColor": (lambda picture: cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb), 1),
    "GaussianBlur": (lambda picture: cv2.GaussianBlur(picture, (7, 7), 1.5), 2),
    "blur": (lambda picture: cv2.blur(picture, (5, 5)), 1),
    "medianBlur": (lambda picture: cv2.medianBlur(picture, 5), 0),
    "Sobel": (lambda picture: cv2.Sobel(grey(picture), cv2.CV_16S, 1, 0), 0),
    "erode": (lambda picture: cv2.erode(picture, numpy.ones((5, 5), numpy.uint8)), 0),
    "resize": (lambda picture: cv2.resize(picture, (301, 203)), 1),
    "warpAffine": (lambda picture: cv2.warpAffine(picture, ROTATION, (160, 128)), 1),
    "pyrDown": (cv2.pyrDown, 1),
    "transpose": (cv2.transpose, 0),
    "equalizeHist": (lambda picture: cv2.equalizeHist(grey(picture)), 1),
    "integral": (lambda picture: cv2.integral(grey(picture)), 0),
    "minMaxLoc": (lambda picture: cv2.minMaxLoc(grey(picture))[:2], 0),
    "sumElems": (cv2.sumElems, 0),
    "exp": (lambda picture: cv2.exp(floats(picture)), 1e-3),
    "dft": (lambda picture: cv2.dft(floats(picture), flags=cv2.DFT_COMPLEX_OUTPUT), 0.05),
    "gemm": (
        lambda picture: cv2.gemm(floats(picture), floats(picture), 1, floats(picture), 0, flags=cv2.GEMM_2_T),
        1e-3,
    ),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_operation(name: str) -> None:
    assert cv2.ocl.useOpenCL()
    operation, tolerance = OPERATIONS[name]
    picture: Any = numpy.random.default_rng(1).integers(0, 256, (128, 160, 3), dtype=numpy.uint8)
    result = operation(cv2.UMat(picture))
    result = result.get() if isinstance(result, cv2.UMat) else result
    numpy.testing.assert_allclose(numpy.asarray(result, float), numpy.asarray(operation(picture), float), 0, tolerance)
