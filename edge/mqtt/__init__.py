"""The device's link to a broker, the collector, and the broker's own configuration."""
