"""The same work in other tools, each written as its own expert would write it."""
