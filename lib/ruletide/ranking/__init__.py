"""From counts to ranked rules, for one period and group."""
