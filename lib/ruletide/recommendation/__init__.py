"""From rules to the next items for a record."""
