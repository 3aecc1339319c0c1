"""Instance files, topology importers, generators and the named library."""
