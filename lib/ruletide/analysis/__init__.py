"""What is done with ranked rules: evaluation, histories and recommendations."""
