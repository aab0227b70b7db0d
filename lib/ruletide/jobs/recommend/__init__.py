"""`recommend`: the job, where its rules come from, and what its tasks do."""
