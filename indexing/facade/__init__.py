"""The areas of `Memory`, one module each.

A module holds the area's operations and re-exports the types that they take and return. To add an
area, subclass `MemoryArea` in a new module and give `Memory` a property for it.
"""
