"""From a query to verbatim lines."""
