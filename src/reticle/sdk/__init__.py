"""Pages that connect to the daemon from a browser of their own, and what an app needs for that."""
