"""Files and DataFrames, as people save them, turned into Arrow batches."""
