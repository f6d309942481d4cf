"""Inputs and numpy references for kernels.cl. `size(full, small)` picks the problem size."""
import numpy as np
from case import Case, Local, Size, close, exact
from numpy.random import Generator

f32, i32, u8, u32 = np.float32, np.int32, np.uint8, np.uint32


def demosaic(rng: Generator, size: Size) -> Case:
    n = size(1536, 16)
    raw = rng.integers(0, 4096, (n + 2, n + 2), np.uint16)
    here, across, down = raw[1:-1, 1:-1], (raw[1:-1, :-2] + raw[1:-1, 2:]) // 2, (raw[:-2, 1:-1] + raw[2:, 1:-1]) // 2
    corners, cross = (raw[:-2, :-2] + raw[:-2, 2:] + raw[2:, :-2] + raw[2:, 2:]) // 4, (across + down) // 2
    want = np.full((n, n, 4), 4095, np.uint16)
    sites = [(here, cross, corners), (across, here, down), (down, here, across), (corners, cross, here)]
    for site, colours in enumerate(sites):
        want[site // 2 :: 2, site % 2 :: 2, :3] = np.stack(colours, 2)[site // 2 :: 2, site % 2 :: 2]
    return Case([raw, i32(n)], (n, n), None, want, exact)


def table_cipher(rng: Generator, size: Size) -> Case:
    n = size(1 << 17, 64)
    blocks, table, keys = (rng.integers(0, 1 << 32, shape, u32) for shape in [(n, 4), (4, 256), (10, 4)])
    state = blocks
    for key in keys:
        state = key ^ np.bitwise_xor.reduce([table[k][np.roll(state, -k, 1) >> 8 * k & 255] for k in range(4)])
    return Case([blocks, table, keys], (n,), None, state, exact)


def small_cholesky(rng: Generator, size: Size) -> Case:
    n = size(1 << 16, 32)
    roots = rng.random((n, 6, 6), f32)
    matrices = roots @ roots.transpose(0, 2, 1) + np.eye(6, dtype=f32)
    return Case([matrices], (n,), None, np.linalg.cholesky(matrices), close())


def elimination(rng: Generator, size: Size) -> Case:
    n, pivot = size((1200, 100), (20, 3))
    a = rng.random((n, n)) + 1
    want = a.copy()
    want[pivot + 1 :, pivot:] -= np.outer(a[pivot + 1 :, pivot] / a[pivot, pivot], a[pivot, pivot:])
    padded = -(-n // 16) * 16
    return Case([a, i32(n), i32(pivot)], (padded, padded), (16, 16), want, close(1e-12))


def jump_flood(rng: Generator, size: Size) -> Case:
    n, jump = size((1024, 8), (16, 4))
    seeds = np.where(rng.random((n, n, 1)) < 0.6, rng.integers(0, n, (n, n, 2)), -1).astype(i32)
    padded = np.pad(seeds, [(jump, jump), (jump, jump), (0, 0)], constant_values=-1)
    around = np.array([padded[y : y + n, x : x + n] for y in (0, jump, 2 * jump) for x in (0, jump, 2 * jump)])
    squares = ((around - np.stack(np.meshgrid(range(n), range(n)), 2)) ** 2).sum(3)
    nearest = np.where(around[..., 0] < 0, 1 << 40, squares).argmin(0)
    return Case([seeds, i32(n), i32(jump)], (n, n), None, np.take_along_axis(around, nearest[None, ..., None], 0)[0], exact)


def fourier_sums(rng: Generator, size: Size) -> Case:
    n, count = size((1 << 14, 256), (32, 8))
    points, waves = rng.random((n, 4), f32), rng.random((count, 4), f32) * 4
    sums = np.exp(2j * np.pi * (points[:, :3].astype(float) @ waves[:, :3].T)) @ waves[:, 3]
    return Case([points, waves, i32(count)], (n,), None, np.stack([sums.real, sums.imag], 1).astype(f32), close())


def hough_votes(rng: Generator, size: Size) -> Case:
    (angles, count, reach), group = size((180, 30000, 512), (4, 100, 16)), size(128, 8)
    points, bins = rng.integers(-reach, reach, (count, 2), np.int16), 4 * reach
    turn = np.pi * np.arange(angles) / angles
    turns = (np.stack([np.cos(turn), np.sin(turn)], 1) * 4096).astype(i32)
    want = np.array([np.bincount(bins // 2 + (points @ pair >> 12), minlength=bins) for pair in turns], i32)
    return Case([points, turns, i32(count), i32(bins), Local(4 * bins)], (angles * group,), (group,), want, exact)


def parse_numbers(rng: Generator, size: Size) -> Case:
    n = size(1 << 19, 64)
    numbers = rng.integers(-(10**12), 10**12, n) // 10 ** rng.integers(0, 12, n)
    text = np.frombuffer("".join(f"{number}," for number in numbers).encode(), u8).copy()
    starts = np.concatenate([[0], np.flatnonzero(text == ord(","))[:-1] + 1]).astype(i32)
    return Case([text, starts], (n,), None, numbers, exact)


def attention(rng: Generator, size: Size) -> Case:
    n = size(1536, 16)
    queries, keys, values = rng.random((3, n, 32), f32) - f32(0.5)
    weights = np.tril(np.exp(queries.astype(float) @ keys.T))
    want = weights @ values / weights.sum(1, keepdims=True)
    return Case([queries, keys, values, i32(n)], (n,), None, want.astype(f32), close())


def seam_costs(rng: Generator, size: Size) -> Case:
    pictures, rows, width = size((128, 256, 256), (2, 6, 8))
    energy = rng.integers(0, 256, (pictures, rows, width), u8)
    cost = np.zeros((pictures, width), i32)
    for y in range(rows):
        padded = np.pad(cost, [(0, 0), (1, 1)], "edge")
        cost = np.minimum(cost, np.minimum(padded[:, :-2], padded[:, 2:])) + energy[:, y]
    return Case([energy, i32(rows), Local(4 * width)], (pictures * width,), (width,), cost, exact)


def queens(_rng: Generator, size: Size) -> Case:
    n, given = size((12, 4), (6, 2))

    def place(boards: np.ndarray) -> np.ndarray:
        """Each board is the columns and both diagonals under attack, and the number of the board that it came from."""
        board, column = np.nonzero(~(boards[:, 0] | boards[:, 1] | boards[:, 2])[:, None] >> np.arange(n) & 1)
        (columns, left, right, origin), bit = boards[board].T, 1 << column
        return np.stack([columns | bit, (left | bit) << 1, (right | bit) >> 1, origin], 1)

    boards = np.zeros((1, 4), int)
    for _ in range(given):
        boards = place(boards)
    boards[:, 3] = range(len(boards))
    ends = boards
    for _ in range(n - given):
        ends = place(ends)
    want = np.bincount(ends[:, 3], minlength=len(boards)).astype(i32)
    return Case([boards.astype(u32), i32(n), i32(n - given)], (len(boards),), None, want, exact)


def nibble_product(rng: Generator, size: Size) -> Case:
    rows, blocks, group = size((2048, 128, 32), (4, 8, 4))
    weights, scales = rng.integers(0, 256, (rows, blocks, 16), u8), rng.random((rows, blocks)).astype(np.float16)
    x = rng.random((blocks, 32), f32)
    want = (((np.concatenate([weights & 15, weights >> 4], 2) - f32(8)) * x).sum(2) * scales).sum(1)
    return Case([weights, scales, x, i32(blocks), Local(4 * group)], (rows * group,), (group,), want.astype(f32), close())
