"""The daemon, which keeps a browser warm for several clients, and the clients' side of it."""
