"""Tables in which each cell is the item `column=value`. docs/attributes.md gives the rules."""
