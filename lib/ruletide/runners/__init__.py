"""Planning work, and moving it between tasks."""
