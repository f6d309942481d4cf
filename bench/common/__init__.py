"""Eighteen ordinary kinds of kernel. The compiler was tuned on these."""
