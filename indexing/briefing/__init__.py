"""Everything that goes to a model: fenced as quoted history, masked, and within a budget."""

from indexing.briefing.block import Briefing, brief

__all__ = ["Briefing", "brief"]
