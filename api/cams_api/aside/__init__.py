"""Work that would hold the interpreter's lock, done aside from the process that serves."""
