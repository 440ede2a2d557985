"""Messages to a phone about unanswered alarms and quiet devices."""
