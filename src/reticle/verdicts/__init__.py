"""Judging a claim about a page: predicates, contradictions and the decision table. No browser is needed."""
