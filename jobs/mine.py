"""`ruletide mine` for spark-submit: spark-submit [Spark's options] jobs/mine.py [ruletide's options]"""

import sys

from ruletide.cli import main

main(["mine", *sys.argv[1:]])
