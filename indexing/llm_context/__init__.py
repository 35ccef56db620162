"""Everything that goes to a model: fenced as quoted history, masked, and within a budget."""

from indexing.llm_context.hook_context import HookContext, build_hook_context

__all__ = ["HookContext", "build_hook_context"]
