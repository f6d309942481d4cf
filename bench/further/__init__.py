"""Twelve kernels of other kinds. The compiler has been tuned on these too."""
