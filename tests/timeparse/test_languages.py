"""The registry of language modules."""

import pkgutil
from importlib import import_module

from indexing.text import languages


def test_every_language_module_is_registered_once():
    names = (module.name for module in pkgutil.iter_modules(languages.__path__))
    modules = (import_module(f"{languages.__name__}.{name}") for name in names)
    defined = {module.LANGUAGE.code for module in modules if hasattr(module, "LANGUAGE")}
    assert sorted(language.code for language in languages.all_languages()) == sorted(defined)


def test_a_query_only_language_has_no_table_that_would_be_ignored():
    for one in languages.all_languages()[len(languages.FULL_LANGUAGES) :]:
        assert not (one.time_words or one.topic_cues or one.fact_words or one.fact_patterns)
