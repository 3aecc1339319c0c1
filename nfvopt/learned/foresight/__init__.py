"""`foresight`: the search of `myopic`, under learned prices that stand for the requests still to come."""
