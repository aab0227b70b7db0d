import os

# These start JVMs and servers of their own, and the Makefile has targets for them.
NEEDS = {"test_jobs.py": "RULETIDE_SETUP", "test_session.py": "RULETIDE_SETUP", "test_stores.py": "RULETIDE_STORE"}

collect_ignore = [file for file, variable in NEEDS.items() if variable not in os.environ]
