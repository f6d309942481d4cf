"""More kinds of kernel that the compiler has been tuned on."""
