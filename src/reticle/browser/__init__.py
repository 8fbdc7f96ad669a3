"""Chromium: finding it, starting it and driving its tabs."""
