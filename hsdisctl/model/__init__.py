"""The types that every source fills and every analysis reads."""
