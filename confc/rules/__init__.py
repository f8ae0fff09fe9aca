"""The language of the tables' rows, and the loader that checks them."""
