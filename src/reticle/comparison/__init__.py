"""Comparing builds: plan on the reference, drive all in lockstep, confirm what disagrees."""
