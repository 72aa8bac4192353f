"""The version of the product, and of the files that it stores."""

VERSION = "0.2.0"
FORMAT = 2
