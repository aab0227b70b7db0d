"""Sizes past which ruletide refuses, and the sizes that its tasks aim for. An entry is one item of one record."""

ITEMS_IN_A_RECORD = 50_000
PERIODS_AND_GROUPS = 200_000
# The rules of one period as columns of numbers: 50 million pairs, or fewer long rules.
BYTES_OF_RULES = 1_200_000_000
HISTORY_ROWS_IN_A_GROUP = 100_000_000
RULES_TO_RECOMMEND_FROM = 20_000_000
# Longer rules, `shared` and evaluation without a truth file need all of a period's records in one task.
ENTRIES_HELD_WHOLE = 400_000_000
# A search that no score can cut short starts only if the records hold at most this many antecedents.
ANTECEDENTS_WITHOUT_A_BOUND = 5_000_000
# Comparisons of two sets of records, in one task's search for longer rules.
COMPARISONS_IN_A_SEARCH = 50_000_000_000

BYTES_IN_A_CHUNK = 48 << 20  # of the rows that it is packed from
ENTRIES_IN_A_TASK = 32_000_000
# With fewer pairs than this, counting a period takes less time than starting one more task.
PAIRS_WORTH_A_TASK = 20_000_000
ROWS_IN_A_PART = 250_000
