"""The Textual app: screens compose widgets, and route keys and messages to controllers."""
