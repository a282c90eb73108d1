"""What a JDK does about hsdis: predicted from its files, and asked of the running JVM."""
