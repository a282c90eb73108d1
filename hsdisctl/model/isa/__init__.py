"""What each CPU's instructions are and do. No other code takes an instruction apart."""
