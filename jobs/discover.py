"""`ruletide discover` for spark-submit: spark-submit [Spark's options] jobs/discover.py [ruletide's options]"""

import sys

from ruletide.cli import main

main(["discover", *sys.argv[1:]])
