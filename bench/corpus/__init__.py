"""Third-party apps with seeded faults, and the fixed-wait baseline."""
