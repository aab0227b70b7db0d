"""Tests that need a Spark of their own: a cluster, a Connect server or another version. The Makefile runs them."""
