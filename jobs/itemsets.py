"""`ruletide itemsets` for spark-submit: spark-submit [Spark's options] jobs/itemsets.py [ruletide's options]"""

import sys

from ruletide.cli import main

main(["itemsets", *sys.argv[1:]])
