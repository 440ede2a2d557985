"""The bedside and ward screens: an MQTT subscriber that serves a web page."""
