"""Spark's daemon, but with the libraries imported before it forks.

Spark discards a Python worker after an error or a `limit`, and each new one would spend a second on its imports.
"""

from pyspark.daemon import manager

import ruletide.jobs.mine_tasks
import ruletide.runners.spark.runner  # noqa: F401

manager()
