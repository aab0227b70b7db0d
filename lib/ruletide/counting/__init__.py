"""From records to counts, inside one task."""
