"""Format archive text for a language model: fenced as a quotation, masked and within budget."""

from indexing.llm_context.hook_context import HookContext, Occasion, build_hook_context
from indexing.llm_context.session_state import SessionState

__all__ = ["HookContext", "Occasion", "SessionState", "build_hook_context"]
