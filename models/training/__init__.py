"""The training workbench. Runs on a workstation; the device never imports it."""
