"""The loop around the monitor: its clock, processes, buzzer and watchdog."""
