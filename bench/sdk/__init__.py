"""Checks of framework state and the SDK on the real apps of `bench/stacks`."""
