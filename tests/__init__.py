"""A package by name, since a dependency of the SageMaker SDK installs one called `tests`, which would hide this."""
