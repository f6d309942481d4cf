"""Inputs and numpy references for kernels.cl. `size(full, small)` picks the problem size."""
import hashlib
import itertools
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from case import Case, Size, close, exact, mostly, padded
from numpy.random import Generator

f16, f32, i32, u8, u32, u64 = np.float16, np.float32, np.int32, np.uint8, np.uint32, np.uint64


def lens_warp(rng: Generator, size: Size) -> Case:
    w, h = size((1500, 1000), (30, 20))
    image = rng.random((h, w, 4), f32)
    model = f32([-0.11, 0.03, 0.4, 1.06, 1.004, 1, 0.995])
    k1, k2, vignette, zoom, *fringe = model.astype(float)
    dy, dx = np.arange(h)[:, None] - h / 2, np.arange(w)[None, :] - w / 2
    r2 = (dx * dx + dy * dy) / (w * w / 4 + h * h / 4)

    def taps(p: np.ndarray, extent: int) -> list[tuple[np.ndarray, np.ndarray]]:
        corner = np.floor(p).astype(i32)
        t = (p - corner).astype(f32)
        cubics = [-0.5, 1, -0.5, 0], [1.5, -2.5, 0, 1], [-1.5, 2, 0.5, 0], [0.5, -0.5, 0, 0]
        return [((corner + i - 1).clip(0, extent - 1), np.polyval(f32(c), t)) for i, c in enumerate(cubics)]

    want = np.zeros_like(image)
    for channel, stretch in enumerate([*fringe, fringe[1]]):
        scale, plane = zoom * (1 + r2 * (k1 + r2 * k2)) * stretch, image[..., channel].ravel()
        pairs = itertools.product(taps(w / 2 + dx * scale, w), taps(h / 2 + dy * scale, h))
        want[..., channel] = sum(wx * wy * plane[y * w + x] for (x, wx), (y, wy) in pairs)
    want[..., :3] = want[..., :3].clip(0) * (1 + vignette * r2)[..., None]
    return Case([image, model, i32(w), i32(h)], (padded(w, 16), padded(h, 16)), None, want, close(5e-4))


def median_5x5(rng: Generator, size: Size) -> Case:
    w, h = size((1920, 1080), (40, 24))
    image = rng.random((h, w), f32)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 2, "edge"), (5, 5))
    want = np.array([np.sort(row.reshape(w, 25))[:, 12] for row in windows])
    return Case([image, i32(w), i32(h)], (padded(w, 16), padded(h, 16)), (16, 16), want, exact)


def lbm_d3q19(rng: Generator, size: Size) -> Case:
    nx, ny, nz = size((120, 90, 70), (10, 6, 5))
    axes = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0), (1, 0, 1), (0, 1, 1), (1, -1, 0), (1, 0, -1), (0, 1, -1)]
    c = np.array([(0, 0, 0)] + [sign * np.array(axis) for axis in axes for sign in (1, -1)])
    weights = f32([1 / 3] + [1 / 18] * 6 + [1 / 36] * 12)[:, None, None, None]
    now = weights * (0.8 + 0.4 * rng.random((19, nz, ny, nx), f32))
    z, y, x = np.ogrid[:nz, :ny, :nx]
    solid = (y == 0) | ((x - nx / 3) ** 2 + (y - ny / 2) ** 2 + (z - nz / 2) ** 2 < (nz / 4) ** 2)
    f = now.copy()
    for q in range(1, 19):
        wall, arriving = (np.roll(field, c[q], (2, 1, 0)) for field in (solid, now[q]))
        f[q] = np.where(wall, now[q + 1 if q % 2 else q - 1], arriving)
    rho = f.sum(0)
    u = np.tensordot(f32(c.T), f, 1) / rho
    cu = 3 * np.tensordot(f32(c), u, 1)
    want = (f + f32(1.7) * (weights * rho * (1 - 1.5 * (u * u).sum(0) + cu + 0.5 * cu * cu) - f)) * ~solid
    args = [now, solid.astype(u8), i32(nx), i32(ny), i32(nz), f32(1.7)]
    return Case(args, (padded(solid.size, 128),), (128,), want, close(1e-5))


def md_forces(rng: Generator, size: Size) -> Case:
    side, cutoff2, beta = size(40, 7), 6.2501, 0.9
    n, sites = side**3, np.indices((side,) * 3).reshape(3, -1)
    # Positions are multiples of 1/64, so no rounding moves a pair across the cutoff.
    position = (sites + rng.integers(-12, 13, (3, n)) / 64) % side
    charge, kinds = rng.uniform(-2, 2, n).astype(f32), rng.integers(0, 4, n, i32)
    sigma6 = (np.add.outer(*[np.linspace(0.3, 0.36, 4)] * 2)) ** 6
    pairs = np.stack([sigma6, sigma6**2], -1).astype(f32)
    offsets = [o for o in itertools.product(range(-3, 4), repeat=3) if 0 < np.dot(o, o) <= 10]
    neighbours, counts, want = np.zeros((len(offsets), n), i32), np.zeros(n, i32), np.zeros((4, n))
    for offset in offsets:
        j = np.roll(np.arange(n).reshape((side,) * 3), offset, (0, 1, 2)).ravel()
        d = position - position[:, j]
        d -= side * np.rint(d / side)
        r2 = (d * d).sum(0)
        listed = np.flatnonzero(r2 < 2.8**2)
        neighbours[counts[listed], listed] = j[listed]
        counts[listed] += 1
        (c6, c12), inv6, x = pairs[kinds, kinds[j]].T, 1 / (r2 * r2 * r2), beta * np.sqrt(r2)
        charges = charge * charge[j] / np.sqrt(r2) * np.exp(-x * x)
        coulomb = charges * np.polyval([0.7478556, -0.0958798, 0.3480242, 0], 1 / (1 + 0.47047 * x))
        push = inv6 * (12 * c12 * inv6 - 6 * c6) + coulomb + charges * 2 / np.sqrt(np.pi) * x
        want += np.vstack([d * push / r2, 0.5 * (inv6 * (c12 * inv6 - c6) + coulomb)]) * (r2 < cutoff2)
    atoms = np.vstack([position, charge]).T.astype(f32)
    args = [atoms, kinds, counts, neighbours[: counts.max()], pairs, i32(4), i32(n), f32(side), f32(cutoff2), f32(beta)]
    return Case(args, (padded(n, 64),), (64,), want.T.astype(f32, order="C"), close(2e-4))


def bvh_trace(rng: Generator, size: Size) -> Case:
    side, n, spread = size((448, 16384, 0.06), (32, 64, 0.4))
    centres = rng.uniform([-2, -2, 3], [2, 2, 6], (n, 3))
    corners = (centres[:, None] + rng.uniform(-spread, spread, (n, 3, 3))).astype(f32)
    nodes, spans = [], [(0, n)]
    for start, end in spans:
        part = corners[start:end]
        low, high = part.min((0, 1)), part.max((0, 1))
        if end - start <= 4:
            nodes.append((low, start, high, end - start))
            continue
        part[:] = part[part[:, :, (high - low).argmax()].sum(1).argsort()]
        nodes.append((low, len(spans), high, 0))
        spans += [(start, (start + end) // 2), ((start + end) // 2, end)]
    nodes = np.array(nodes, [("low", f32, 3), ("first", i32), ("high", f32, 3), ("count", i32)])
    triangles = np.zeros((n, 3, 4), f32)
    triangles[:, :, :3] = corners
    triangles[:, 1:, :3] -= corners[:, :1]

    # The reference rasterises: a ray's weights over the three corners are all positive inside.
    want, nearness = np.full((side, side), -1, i32), np.zeros((side, side))
    axis, screen = (np.arange(side) + 0.5) / side - 0.5, (corners[..., :2] / corners[..., 2:] + 0.5) * side
    boxes = np.hstack([screen.min(1), screen.max(1) + 1]).clip(0, side).astype(int)
    for i, ((x0, y0, x1, y1), m) in enumerate(zip(boxes, np.linalg.inv(corners.astype(float))[..., None, None])):
        weights = m[0] * axis[x0:x1] + m[1] * axis[y0:y1, None] + m[2]
        near = weights.sum(0)
        wins = (weights >= 0).all(0) & (near > nearness[y0:y1, x0:x1])
        want[y0:y1, x0:x1][wins], nearness[y0:y1, x0:x1][wins] = i, near[wins]
    return Case([nodes, triangles, i32(side)], (side, side), (8, 8), want, mostly(0.9999))


def fft_1024(rng: Generator, size: Size) -> Case:
    batch = size(4096, 2)
    signal = rng.random((batch, 2048), f32) - f32(0.5)
    want = np.fft.fft(signal.view(np.complex64)).astype(np.complex64).view(f32)
    return Case([signal], (batch * 256,), (256,), want, close(1e-3))


def gemm_registers(rng: Generator, size: Size) -> Case:
    n = size(1024, 64)
    a, b = rng.random((2, n, n), f32) - f32(0.5)
    return Case([a, b, i32(n), f32(1.5)], (n // 8, n // 8), (8, 8), 1.5 * a.T @ b, close(2e-5))


def aes_counter(rng: Generator, size: Size) -> Case:
    n, nonce = size(1 << 20, 200), 0x5EED1234

    def double(v: Any) -> Any:
        return v << 1 & 255 ^ (v >> 7) * 0x1B

    powers = list(itertools.accumulate(range(254), lambda v, _: v ^ double(v), initial=1))
    inverse = np.zeros(256, int)
    inverse[powers] = powers[:1] + powers[:0:-1]
    spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4
    sbox = ((spread ^ spread >> 8 ^ 0x63) & 255).astype(u8)
    table = np.stack([double(sbox), sbox, sbox, double(sbox) ^ sbox], -1).view(u32)
    keys, data = rng.integers(0, 256, (11, 4, 4, 1), u8), rng.integers(0, 256, (n, 16), u8)

    state = np.zeros((4, 4, n), u8)  # column, row, block
    state[0], state[3] = u32([nonce]).view(u8)[:, None], np.arange(n, dtype=">u4").view(u8).reshape(n, 4).T
    state ^= keys[0]
    for r in range(1, 11):
        state = np.stack([np.roll(sbox[state[:, row]], -row, 0) for row in range(4)], 1)
        if r < 10:
            state ^= np.bitwise_xor.reduce(state, 1, keepdims=True) ^ double(state ^ np.roll(state, -1, 1))
        state ^= keys[r]
    want = data ^ state.reshape(16, n).T
    return Case([data, keys, table, u32(nonce), i32(10), u32(n)], (padded(n, 256),), (256,), want, exact)


def sha512_chain(rng: Generator, size: Size) -> Case:
    n, turns = size((16384, 40), (32, 3))
    seeds, salt = rng.integers(0, 256, (n, 64), u8), rng.integers(0, 256, 16, u8)
    digests, extra = [seed.tobytes() for seed in seeds], salt.tobytes()
    for _ in range(turns):
        digests = [hashlib.sha512(digest + extra).digest() for digest in digests]
    return Case([seeds, salt, i32(2), i32(turns)], (n,), None, np.frombuffer(b"".join(digests), u8), exact)


def montgomery(rng: Generator, size: Size) -> Case:
    n, r = size(4096, 16), 1 << 256

    def limbs(numbers: Iterable[int]) -> np.ndarray:
        return np.frombuffer(b"".join(v.to_bytes(32, "little") for v in numbers), u32)

    modulus = int.from_bytes(rng.bytes(32), "little") | r >> 1 | 1
    bases, exponents = ([int.from_bytes(rng.bytes(32), "little") % modulus for _ in range(n)] for _ in range(2))
    field = limbs([modulus, r % modulus, r * r % modulus, -pow(modulus, -1, 1 << 32) % (1 << 32)])
    want = limbs(pow(base, exponent, modulus) for base, exponent in zip(bases, exponents))
    return Case([limbs(bases), limbs(exponents), field], (n,), None, want, exact)


def q4_matvec(rng: Generator, size: Size) -> Case:
    rows, columns = size((14336, 4096), (4, 1280))
    weights = np.zeros((rows, columns // 32), [("scale", f16), ("nibbles", u8, 16)])
    weights["scale"] = rng.uniform(0.002, 0.02, weights.shape)
    weights["nibbles"] = rng.integers(0, 256, (*weights.shape, 16), u8)
    x = rng.standard_normal(columns, f32)

    def product(row: np.ndarray) -> float:
        values = np.hstack([row["nibbles"] & 15, row["nibbles"] >> 4]) - f32(8)
        return (values * row["scale"].astype(f32)[:, None]).ravel() @ x

    return Case([weights, x, i32(columns)], (rows * 64,), (64,), f32([product(row) for row in weights]), close(1e-5))


def reaction_rates(rng: Generator, size: Size) -> Case:
    n = size(200_000, 50)
    t = 1300 + 950 * np.sin(np.arange(n) * 0.13) + rng.uniform(-50, 50, n)
    amounts = rng.uniform(-0.05, 1, (16, n)) * 10 ** rng.uniform(-2, 0, n)
    cold = rng.uniform(-1, 1, (16, 7)) * [0.1, 1e-4, 1e-7, 1e-11, 1e-15, 300, 0.5]
    hot = cold * rng.uniform(0.9, 1.1, (16, 7))
    middle, efficiency = rng.choice([1000, 1200, 1400], 16), rng.uniform(0.5, 3, 16)
    c, log_t, rate = amounts.clip(0), np.log(t), np.zeros((16, n))
    terms = np.array([1 - log_t, -t / 2, -(t**2) / 6, -(t**3) / 12, -(t**4) / 20, 1 / t, -np.ones(n)])
    gibbs = np.where(t < middle[:, None], cold @ terms, hot @ terms)

    def exchange(a: int, b: int, p: int, q: int, log_a: float, power: float, barrier: float) -> None:
        balance = np.exp(gibbs[p] + gibbs[q] - gibbs[a] - gibbs[b])
        net = np.exp(log_a + power * log_t - barrier / t) * (c[a] * c[b] - balance * c[p] * c[q])
        rate[[a, b]] -= net
        rate[[p, q]] += net

    def combine(a: int, b: int, p: int, log_a: float, power: float, barrier: float, log_low: float, blend: float) -> None:
        k = np.exp(log_a + power * log_t - barrier / t)
        reduced = np.exp(log_low + (power - 1) * log_t) * (efficiency @ c) / k
        centre = np.log10((1 - blend) * np.exp(-t / 200) + blend * np.exp(-t / 2500))
        shifted = np.log10(reduced) - 0.4 - 0.67 * centre
        x = shifted / (0.75 - 1.27 * centre - 0.14 * shifted)
        k *= reduced / (1 + reduced) * np.where((reduced > 1e-2) & (reduced < 1e2), 10 ** (centre / (1 + x * x)), 1)
        net = k * (c[a] * c[b] - np.exp(gibbs[p] - gibbs[a] - gibbs[b]) * c[p] * 12 / t)
        rate[[a, b]] -= net
        rate[p] += net

    source = Path(__file__).with_name("kernels.cl").read_text()
    reactions: dict[str, Callable[..., None]] = {"exchange": exchange, "combine": combine}
    for kind, numbers in re.findall(r"(exchange|combine)\(&g, (.*?)\);", source):
        reactions[kind](*(float(v) if "." in v else int(v) for v in numbers.split(",")))
    args = [t, amounts, np.column_stack([cold, hot, middle, efficiency]), i32(n)]
    return Case(args, (padded(n, 64),), (64,), rate * (t >= 500), close(1e-12))
