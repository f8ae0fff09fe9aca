"""Scripts for the interpreter that has a runtime: Python 3.7 or later, without confc."""
