"""Format archive text for a language model: fenced as a quotation, masked and within budget."""

from indexing.llm_context.hook_context import HookContext, build_hook_context

__all__ = ["HookContext", "build_hook_context"]
