"""The known causes of slow Java code, each found by a small rule over a profile's samples."""
