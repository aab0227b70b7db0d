"""All that knows Spark. An embedded run imports none of it."""
