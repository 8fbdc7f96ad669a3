"""Verdicts on real apps: a claim must be `yes` on the good build, and not on the faulty one."""
