"""Inputs and numpy references for kernels.cl. `size(full, small)` picks the problem size."""
import hashlib
import itertools

import numpy as np
from case import Case, Size, close, exact, mostly, padded
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

f16, f32, f64, i32, u8, u32 = np.float16, np.float32, np.float64, np.int32, np.uint8, np.uint32


def back_projection(rng: Generator, size: Size) -> Case:
    n, depth, count, side = size((120, 24, 32, 192), (12, 4, 5, 20))
    images, views = rng.random((count, side, side), f32), np.zeros((count, 3, 4), f32)
    z, y, x = np.indices((depth, n, n)) / n - 0.5
    want = np.zeros(x.shape)
    for image, view, angle in zip(images, views, np.linspace(0, np.pi, count), strict=True):
        view[2] = [-0.3 * np.sin(angle), 0.3 * np.cos(angle), 0, 1]
        view[:2] = side * (0.8 * f32([[np.cos(angle), np.sin(angle), 0, 0], [0, 0, 1, 0]]) + 0.5 * view[2])
        u, v, w = np.tensordot(view, [x, y, z, np.ones(x.shape)], 1)
        (column, right), (row, down) = np.divmod(u / w, 1), np.divmod(v / w, 1)
        framed = np.pad(image, 1)
        for dy, dx in np.ndindex(2, 2):
            seen = framed[i32(row + dy + 1).clip(0, side + 1), i32(column + dx + 1).clip(0, side + 1)]
            want += seen * (right if dx else 1 - right) * (down if dy else 1 - down) / w**2
    args = [images, views, i32(count), i32(side), i32(n)]
    return Case(args, (padded(n, 16), padded(n, 4), depth), (16, 4, 1), f32(want), close())


def trimmed_stack(rng: Generator, size: Size) -> Case:
    pixels, count, trim = size(300_000, 200), 15, 3
    frames, gains = rng.integers(900, 1100, (count, pixels), np.uint16), f32(rng.uniform(0.95, 1.05, count))
    want = np.sort(frames * gains[:, None], 0)[trim:-trim].mean(0)
    return Case([frames, gains, i32(count), i32(pixels), i32(trim)], (padded(pixels, 128),), None, want, close(1e-5))


def maxwell_step(rng: Generator, size: Size) -> Case:
    n = size(140, 10)
    electric, magnetic = rng.standard_normal((2, 3, n, n, n), f32)
    kinds, materials = rng.integers(0, 5, (n, n, n), u8), rng.random((5, 2), f32)

    def slope(component: int, axis: int) -> np.ndarray:
        return magnetic[component % 3] - np.roll(magnetic[component % 3], 1, 2 - axis % 3)

    curl = np.array([slope(c + 2, c + 1) - slope(c + 1, c + 2) for c in range(3)])
    want = materials[kinds, 0] * electric + materials[kinds, 1] * curl
    return Case([electric, magnetic, kinds, materials, i32(n)], (padded(n, 32), n, n), (32, 2, 1), want, close())


def fluid_particles(rng: Generator, size: Size) -> Case:
    side, viscosity = size(20, 3), 0.3
    count = 6 * side**3
    places = rng.random((count, 3), f32) * f32(side - 0.001)
    cells = i32(places) @ [1, side, side * side]
    places, starts = places[cells.argsort()], np.searchsorted(np.sort(cells), np.arange(side**3 + 1))
    speeds, (density, pressure) = rng.standard_normal((count, 3), f32), 1 + rng.random((2, count), f32)
    want = np.zeros((count, 4), f32)
    for shift in itertools.product((-1, 0, 1), repeat=3):
        near = i32(places) + shift
        a = np.flatnonzero(((near >= 0) & (near < side)).all(1))
        cell = near[a] @ [1, side, side * side]
        b, end = starts[cell], starts[cell + 1]
        while (b < end).any():
            a, b, end = a[b < end], b[b < end], end[b < end]
            apart = places[a] - places[b]
            distance = np.linalg.norm(apart, axis=1)
            closeness = (1 - distance).clip(0)
            push = closeness**2 / distance.clip(1e-20) * (pressure[a] + pressure[b]) / 2
            want[a, :3] += ((apart.T * push + (speeds[b] - speeds[a]).T * viscosity * closeness) / density[b]).T
            b = b + 1
    args = [np.column_stack([places, density, speeds, pressure]), u32(starts), i32(count), i32(side), f32(viscosity)]
    return Case(args, (padded(count, 64),), (64,), want, close())


def sphere_tracer(rng: Generator, size: Size) -> Case:
    (w, h), count, sun = size((800, 600), (40, 30)), 40, np.array([0.48, 0.64, -0.6])
    spheres = f32(rng.uniform([-6, -4, 10, 0.5, 0, 0, 0, 0.2], [6, 4, 18, 1.3, 1, 1, 1, 0.7], (count, 8)))

    def unit(vectors: np.ndarray) -> np.ndarray:
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def intersect(origin: np.ndarray, direction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        nearest, index = np.full(len(origin), np.inf), np.full(len(origin), -1)
        for number, sphere in enumerate(spheres):
            centre = sphere[:3] - origin
            along = np.einsum("ij,ij->i", centre, np.broadcast_to(direction, centre.shape))
            inside = along**2 - np.einsum("ij,ij->i", centre, centre) + sphere[3] ** 2
            distance = along - np.sqrt(inside.clip(0))
            is_nearer = (inside >= 0) & (distance > 0.01) & (distance < nearest)
            nearest[is_nearer], index[is_nearer] = distance[is_nearer], number
        return nearest, index

    rays, colour, origin, weight = np.arange(w * h), np.zeros((w * h, 3)), np.zeros((w * h, 3)), np.ones((w * h, 1))
    direction = unit(np.column_stack([rays % w - w / 2, rays // w - h / 2, np.full(w * h, w)]))
    for _ in range(3):
        distance, index = intersect(origin, direction)
        hits = index >= 0
        colour[rays[~hits]] += 0.2 * weight[~hits]
        rays, direction, weight, sphere = rays[hits], direction[hits], weight[hits], spheres[index[hits]]
        origin = origin[hits] + distance[hits, None] * direction
        normal = unit(origin - sphere[:, :3])
        colour[rays] += weight * ((normal @ sun).clip(0) * (intersect(origin, sun)[1] < 0))[:, None] * sphere[:, 4:7]
        direction, weight = direction - 2 * (direction * normal).sum(1, keepdims=True) * normal, weight * sphere[:, 7:]
    want = u8(np.column_stack([colour * 63, np.full(w * h, 255)]))
    return Case([spheres, i32(count), i32(w), i32(h)], (padded(w, 8), padded(h, 8)), (8, 8), want, mostly(0.995))


def feistel_sectors(rng: Generator, size: Size) -> Case:
    sectors, key = size(16_384, 64), rng.integers(0, 2**32, 18 + 1024, u32)
    plain, boxes = rng.integers(0, 2**32, (sectors, 64, 2), u32), key[18:].reshape(4, 256)
    want, x, y = np.zeros_like(plain), np.arange(sectors, dtype=u32), np.zeros(sectors, u32)
    for block in range(64):
        x, y = x ^ plain[:, block, 0], y ^ plain[:, block, 1]
        for subkey in key[:16]:
            x = x ^ subkey
            a, b, c, d = (box[x >> shift & 255] for box, shift in zip(boxes, (24, 16, 8, 0), strict=True))
            x, y = y ^ (((a + b) ^ c) + d), x
        x, y = y ^ key[17], x ^ key[16]
        want[:, block] = np.column_stack([x, y])
    return Case([plain, key], (sectors,), (64,), want, exact)


def merkle_leaves(rng: Generator, size: Size) -> Case:
    leaves, most = size(32_768, 64), 1024
    file, lengths = rng.integers(0, 256, (leaves, most), u8), rng.integers(700, most + 1, leaves, u32)
    digests = b"".join(hashlib.blake2s(leaf[:n].tobytes()).digest() for leaf, n in zip(file, lengths, strict=True))
    return Case([file, lengths, u32(most // 4)], (leaves,), None, np.frombuffer(digests, u32), exact)


def curve_field(rng: Generator, size: Size) -> Case:
    count, squarings = size((16_384, 50), (64, 5))
    numbers = rng.integers(0, 2**32, (count, 8), u32)
    powers = (pow(int.from_bytes(number.tobytes(), "little"), 2**squarings + 1, 2**255 - 19) for number in numbers)
    want = np.frombuffer(b"".join(power.to_bytes(32, "little") for power in powers), u32)
    return Case([numbers, i32(squarings)], (count,), (64,), want, exact)


def orbit_positions(rng: Generator, size: Size) -> Case:
    count, seconds = size(200_000, 100), 86_400.0
    orbits = rng.uniform([7000, 0, 0, 0, 0, 0], [42_000, 0.9, np.pi, 2 * np.pi, 2 * np.pi, 2 * np.pi], (count, 6))
    axis, e, inclination, node, perigee, start = orbits.T
    mean, anomaly = (start + seconds * np.sqrt(398600.4418 / axis**3)) % (2 * np.pi), np.full(count, np.pi)
    for _ in range(20):
        anomaly -= (anomaly - e * np.sin(anomaly) - mean) / (1 - e * np.cos(anomaly))
    in_plane = axis * (np.cos(anomaly) - e + 1j * np.sqrt(1 - e**2) * np.sin(anomaly)) * np.exp(1j * perigee)
    flat = (in_plane.real + 1j * in_plane.imag * np.cos(inclination)) * np.exp(1j * node)
    want = np.column_stack([flat.real, flat.imag, in_plane.imag * np.sin(inclination)])
    return Case([orbits, i32(count), f64(seconds)], (padded(count, 64),), None, want, close(1e-9))


def depthwise_layer(rng: Generator, size: Size) -> Case:
    side, blocks = size((224, 24), (20, 3))
    image, biases = rng.standard_normal((blocks, side, side, 4), f32), rng.standard_normal((blocks, 1, 1, 4), f32)
    weights = rng.standard_normal((blocks, 3, 3, 4), f32)
    windows = sliding_window_view(np.pad(image, [(0, 0), (1, 1), (1, 1), (0, 0)]), (3, 3), (1, 2))[:, ::2, ::2]
    sums = np.einsum("byxcij,bijc->byxc", windows, weights) + biases
    want = np.ascontiguousarray(sums * (sums + 3).clip(0, 6) / 6, f32)
    sizes = (padded(side // 2, 16), padded(side // 2, 4), blocks)
    return Case([image, weights, biases, i32(side)], sizes, (16, 4, 1), want, close())


def product_search(rng: Generator, size: Size) -> Case:
    groups, per_group = size((64, 16_384), (3, 200))
    codes, norms = rng.integers(0, 256, (groups * per_group, 16), u8), rng.random((groups * per_group, 1), f32)
    centres, query = rng.standard_normal((16, 256, 4), f32), rng.standard_normal((16, 4), f32)
    want = norms[:, 0] - 2 * np.einsum("pci,pi->pc", centres, query)[np.arange(16), codes].sum(1)
    args = [np.concatenate([codes, norms.view(u8)], 1), centres, query, i32(per_group)]
    return Case(args, (groups * 128,), (128,), want, close())


def wavelet_lifting(rng: Generator, size: Size) -> Case:
    rows, step = size(16_000, 4), f32(0.25)
    image = rng.integers(0, 256, (rows, 512), u8)
    low, high = image[:, ::2] - 128.0, image[:, 1::2] - 128.0
    for predict, update in [(-1.586134342, -0.052980118), (0.882911076, 0.443506852)]:
        high += predict * (low + np.hstack([low[:, 1:], low[:, -1:]]))
        low += update * (high + np.hstack([high[:, :1], high[:, :-1]]))
    want = np.int16(np.rint(np.hstack([low, high]) / step))
    return Case([image, step], (rows * 256,), (256,), want, mostly(0.999))
