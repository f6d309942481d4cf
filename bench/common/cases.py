"""Inputs and numpy references for kernels.cl. `size(full, small)` picks the problem size."""
import numpy as np
from case import Case, Local, Size, close, exact, mostly
from numpy.random import Generator

f32, i32, u32, u64 = np.float32, np.int32, np.uint32, np.uint64


def saxpy(rng: Generator, size: Size) -> Case:
    n = size(1 << 23, 1024)
    x, y = rng.random((2, n), f32)
    return Case([x, y, f32(2.5), i32(n)], (n,), None, 2.5 * x + y, close())


def black_scholes(rng: Generator, size: Size) -> Case:
    n = size(1 << 21, 256)
    spot, strike, years = (rng.random((3, n)) * [[25], [99], [9]] + [[5], [1], [0.25]]).astype(f32)

    def cdf(d: np.ndarray) -> np.ndarray:
        k = 1 / (1 + 0.2316419 * abs(d))
        poly = np.polyval([1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153, 0], k)
        tail = 0.39894228 * np.exp(-0.5 * d * d) * poly
        return np.where(d > 0, 1 - tail, tail)

    s, k, t = (v.astype(float) for v in (spot, strike, years))
    spread = 0.3 * np.sqrt(t)
    d1 = (np.log(s / k) + (0.02 + 0.045) * t) / spread
    want = s * cdf(d1) - k * np.exp(-0.02 * t) * cdf(d1 - spread)
    return Case([spot, strike, years, f32(0.02), f32(0.3)], (n,), None, want.astype(f32), close())


def mandelbrot(rng: Generator, size: Size) -> Case:
    n, limit = size(1024, 32), 256
    axis = np.arange(n, dtype=f32) * f32(3 / n)
    c = ((axis - 2)[None, :] + 1j * (axis - 1.5)[:, None]).astype(np.complex64).ravel()
    steps, live, z = np.zeros(n * n, i32), np.arange(n * n), np.zeros_like(c)
    for _ in range(limit):
        steps[live] += 1
        z = z * z + c
        stay = z.real**2 + z.imag**2 <= 4
        live, z, c = live[stay], z[stay], c[stay]
    return Case([i32(n), f32(3 / n), i32(limit)], (n, n), None, steps, mostly(0.99))


def nbody(rng: Generator, size: Size) -> Case:
    n = size(8192, 128)
    body, want = rng.random((n, 4), f32), np.zeros((n, 4), f32)
    for i in range(n):
        d = body[:, :3] - body[i, :3]
        want[i, :3] = (body[:, 3] * (np.einsum("ij,ij->i", d, d) + 0.01) ** -1.5) @ d
    return Case([body, Local(64 * 16), i32(n)], (n,), (64,), want, close())


def gemm_naive(rng: Generator, size: Size) -> Case:
    n = size(640, 32)
    a, b = rng.random((2, n, n), f32)
    return Case([a, b, i32(n)], (n, n), None, a @ b, close())


def gemm_tiled(rng: Generator, size: Size) -> Case:
    return gemm_naive(rng, size)._replace(local=(16, 16))


def matvec(rng: Generator, size: Size) -> Case:
    n = size(3200, 64)
    m, x = rng.random((n, n), f32), rng.random(n, f32)
    return Case([m, x, u32(n)], (n,), None, m @ x, close())


def reduce(rng: Generator, size: Size) -> Case:
    v = rng.integers(-1000, 1000, size(1 << 23, 2048), i32)
    return Case([v, Local(256 * 4)], v.shape, (256,), v.reshape(-1, 256).sum(1, i32), exact)


def scan(rng: Generator, size: Size) -> Case:
    v = rng.integers(0, 1000, size(1 << 22, 2048), u32)
    return Case([v, Local(256 * 4)], v.shape, (256,), v.reshape(-1, 256).cumsum(1, u32), exact)


def convolve(rng: Generator, size: Size) -> Case:
    w, h = size((1920, 1080), (40, 24))
    image, taps = rng.random((h, w), f32), rng.random((5, 5), f32)
    wide = np.pad(image, 2, "edge")
    want = np.sum([taps[y, x] * wide[y : y + h, x : x + w] for y in range(5) for x in range(5)], axis=0)
    return Case([image, taps, i32(w), i32(h)], (w, h), None, want, close())


def jacobi_f64(rng: Generator, size: Size) -> Case:
    n = size(2000, 24)
    grid = rng.random((n, n))
    want = grid.copy()
    want[1:-1, 1:-1] = 0.25 * (grid[1:-1, :-2] + grid[1:-1, 2:] + grid[:-2, 1:-1] + grid[2:, 1:-1])
    return Case([grid, i32(n)], (n, n), None, want, close(1e-12))


def histogram(rng: Generator, size: Size) -> Case:
    v = rng.integers(0, 256, size(1 << 24, 4096), np.uint8)
    want = np.bincount(v, minlength=256).astype(u32)
    return Case([v, i32(v.size)], (size(64 * 250, 64 * 16),), (64,), want, exact)


def spmv(rng: Generator, size: Size) -> Case:
    n = size(1 << 18, 256)
    starts = np.concatenate([[0], rng.integers(1, 32, n).cumsum()]).astype(i32)
    cols, vals = rng.integers(0, n, starts[-1], i32), rng.random((starts[-1],), f32)
    x = rng.random((n,), f32)
    return Case([starts, cols, vals, x], (n,), None, np.add.reduceat(vals * x[cols], starts[:-1]), close())


def arx_hash(rng: Generator, size: Size) -> Case:
    n, key = size(1 << 20, 256), 0x9E3779B9
    s = [np.arange(n, dtype=u32) + u32(key * (i + 1) & 0xFFFFFFFF) for i in range(16)]
    quads = [(i, 4 + i, 8 + i, 12 + i) for i in range(4)]
    quads += [(i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4) for i in range(4)]
    for a, b, c, d in quads * 10:
        for to, add, mixed, by in ((a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)):
            s[to] += s[add]
            v = s[mixed] ^ s[to]
            s[mixed] = v << u32(by) | v >> u32(32 - by)
    return Case([u32(key)], (n,), None, np.bitwise_xor.reduce(s), exact)


def monte_carlo(rng: Generator, size: Size) -> Case:
    n, throws = size((1 << 15, 500), (64, 20))
    seeds = rng.integers(1, 1 << 62, n, u64)
    state, hits, mask = seeds.copy(), np.zeros(n, u32), u64(0xFFFFFFFF)
    for _ in range(throws):
        radius = 0
        for _ in range(2):
            value, carry = state & mask, state >> u64(32)
            radius += ((value ^ carry) >> u64(17)) ** 2
            state = value * u64(4294883355) + carry
        hits += radius < 1 << 30
    return Case([seeds, i32(throws)], (n,), None, hits, exact)


def transpose(rng: Generator, size: Size) -> Case:
    n = size(2000, 32)
    m = rng.random((n, n), f32)
    return Case([m, i32(n)], (n, n), (16, 16), m.T.copy(), exact)


def bitonic(rng: Generator, size: Size) -> Case:
    v = rng.integers(-(1 << 30), 1 << 30, size(1 << 20, 512), i32)
    return Case([v, Local(128 * 4)], v.shape, (128,), np.sort(v.reshape(-1, 128)), exact)


def tone_map(rng: Generator, size: Size) -> Case:
    pixels = rng.integers(0, 256, (size(1 << 22, 512), 4), np.uint8)
    p = pixels.astype(f32)
    grey = (p[:, :3] @ np.array([0.299, 0.587, 0.114], f32))[:, None]
    p[:, :3] = grey + (p[:, :3] - grey) * f32(1.37)
    return Case([pixels, f32(1.37)], (len(p),), None, np.rint(p).clip(0, 255).astype(np.uint8), mostly(0.999))
