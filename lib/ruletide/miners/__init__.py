"""From records to counts, and to the rules that can reach the top."""
