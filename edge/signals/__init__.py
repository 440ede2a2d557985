"""One-second frames to findings. Pure numpy: no clock, thread, file or socket."""
