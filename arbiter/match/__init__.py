"""The referee: a header and a list of inputs give everything else about a match."""
