"""Flows as data: their format, their files, their secrets, and the sources that they cover."""
