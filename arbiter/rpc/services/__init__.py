"""One file for each service of the contract, and what their requests and responses share."""
