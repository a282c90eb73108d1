"""A bisection's runs and result, as lines, as JSON and as a bug report."""
