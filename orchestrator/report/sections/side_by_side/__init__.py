"""One thing against another: the judge against the truth, candidate against candidate, run against run."""
