"""Kernels in the style of applications. They are a guide to unknown kernels only while nothing is tuned on them."""
