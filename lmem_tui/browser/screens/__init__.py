"""The full screens: main and chat."""
