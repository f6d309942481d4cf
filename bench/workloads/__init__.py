"""More kernels in the style of applications."""
