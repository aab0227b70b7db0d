"""Relevance feedback: reorder rules around the few that an analyst has rated."""
