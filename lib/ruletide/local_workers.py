"""Starts the Python workers of a local session, in place of `pyspark.daemon`.

Spark puts zipped copies of its own packages first on the path. From there they are compiled anew by every worker,
and their archives are read again before every task. In local mode the installed copies are the same code.
"""

import gc
import sys
from importlib.util import find_spec

if __name__ == "__main__":
    gc.set_threshold(50_000)  # imports make many objects, and no garbage
    with_archives = sys.path[:]
    sys.path[:] = [entry for entry in sys.path if not entry.endswith((".zip", ".jar"))]
    if not (find_spec("pyspark") and find_spec("py4j")):
        sys.path[:] = with_archives
    for entry in set(with_archives) - set(sys.path):
        sys.path_importer_cache.pop(entry, None)

    from pyspark.daemon import manager

    manager()
