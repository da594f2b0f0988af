"""Denoising depth, lifting it to 3D, and estimating it where no sensor measures it."""
