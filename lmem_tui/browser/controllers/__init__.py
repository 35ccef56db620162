"""Controllers: the state and behaviour behind the screens. None of them knows its screen."""
