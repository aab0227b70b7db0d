import os

collect_ignore = [] if "RULETIDE_SETUP" in os.environ else ["test_jobs.py"]
