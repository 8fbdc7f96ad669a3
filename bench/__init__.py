"""Benchmarks: what `reticle compare` catches, how steady it is and what it costs."""
