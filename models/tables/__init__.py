"""The one reader of users' tables, for `predict` and for training."""
