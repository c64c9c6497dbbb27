"""The service under faults and under load, on real servers that each run starts on loopback."""
