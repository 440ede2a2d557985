"""Writes Mosquitto's logins, ACLs and certificates, and a settings file for each client."""
