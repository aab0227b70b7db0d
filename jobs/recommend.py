"""`ruletide recommend` for spark-submit: spark-submit [Spark's options] jobs/recommend.py [ruletide's options]"""

import sys

from ruletide.cli import main

main(["recommend", *sys.argv[1:]])
