"""`ruletide evaluate` for spark-submit: spark-submit [Spark's options] jobs/evaluate.py [ruletide's options]"""

import sys

from ruletide.cli import main

main(["evaluate", *sys.argv[1:]])
