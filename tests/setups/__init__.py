"""Tests that need a Spark of their own: a cluster, a Connect server or another version. The Makefile runs them."""

import pytest

# On so little data, a JVM would spend more time on optimising its code than on running it.
QUICK_COMPILER = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m"
QUICK_JVM = f"{QUICK_COMPILER} -XX:+UseSerialGC"


def slow_if(condition):
    return pytest.mark.slow if condition else lambda test: test
