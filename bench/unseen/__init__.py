"""Twelve kernels written after the tuning. They guide to unknown kernels only while nothing is tuned on them."""
