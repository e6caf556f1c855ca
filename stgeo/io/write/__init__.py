"""Layers into files, so that nothing is lost."""
