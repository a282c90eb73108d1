"""Plain words for findings, JVM messages and the annotations in JIT output."""
