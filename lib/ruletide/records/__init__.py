"""From rows of input to records: sets of items, packed into chunks by period and group."""
