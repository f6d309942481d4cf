"""Kernels written as applications write them, with structs, helpers, private arrays and tiles. The compiler is tuned on these."""
