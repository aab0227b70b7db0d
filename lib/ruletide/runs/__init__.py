"""The three jobs, each from settings to tables: mine, evaluate and recommend."""
