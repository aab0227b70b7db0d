"""The work on Spark: moving chunks and findings between tasks. DataFrame API only."""
