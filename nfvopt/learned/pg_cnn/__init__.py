"""`pg-cnn`: the policy of Section IV of the sharing paper."""
