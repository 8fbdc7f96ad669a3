"""A constant, because reading the package's metadata takes longer than a whole shell call."""

VERSION = "0.1.0"
