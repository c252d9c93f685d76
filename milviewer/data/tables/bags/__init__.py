"""Tables of bags: CSV, ARFF and MATLAB."""
