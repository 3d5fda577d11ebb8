"""DeepBLEU in other frameworks. Each module imports its own host, and follows its order of arguments."""
