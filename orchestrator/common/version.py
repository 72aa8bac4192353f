"""The version of the product, and of the files that it stores."""

VERSION = "0.1.0"
FORMAT = 1
