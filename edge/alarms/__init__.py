"""Findings to alarms: what each alarm is, when its condition holds, and its life cycle."""
