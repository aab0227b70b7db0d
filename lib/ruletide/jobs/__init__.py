"""Each job from its settings to its tables."""
