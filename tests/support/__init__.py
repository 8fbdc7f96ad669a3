"""Tiny web apps for browser tests: how to write them, serve them and judge what was found in them."""
