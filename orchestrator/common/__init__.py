"""What every layer needs: errors, safe files, text and numbers in words."""
