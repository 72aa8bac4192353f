"""What plan, try, mistakes, compare and pilot return."""
