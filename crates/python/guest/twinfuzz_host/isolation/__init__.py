"""Two Python sides run in one interpreter. These modules keep what one side changes from reaching the other."""
