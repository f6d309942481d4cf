"""Small kernels of many ordinary kinds. The compiler is tuned on these."""
