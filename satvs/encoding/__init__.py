"""CNF encodings of learning problems, and their DIMACS files."""
