"""The checks of the account that come before any spending."""
