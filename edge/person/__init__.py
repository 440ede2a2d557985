"""What the monitor holds about one person: values, the 12-feature record, and scores from them."""
