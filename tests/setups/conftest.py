import os

# These start JVMs and servers of their own, and the Makefile has targets for them.
NEEDS = dict.fromkeys(["test_install.py", "test_jobs.py", "test_session.py"], "RULETIDE_SETUP")
NEEDS["test_stores.py"] = "RULETIDE_STORE"

collect_ignore = [file for file, variable in NEEDS.items() if variable not in os.environ]
