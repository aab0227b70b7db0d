"""Files, tables and DataFrames, as people save them, turned into Arrow batches. Nothing here needs Spark."""
