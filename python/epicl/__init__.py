"""The epicl OpenCL driver. PyOpenCL finds it by itself, so there is nothing to import."""
