"""The textbook algorithms, row by row. They share no solving with the SAT route."""
