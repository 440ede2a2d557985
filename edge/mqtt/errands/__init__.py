"""What a collector has its devices do: erase a person, note a diagnosis, take a new model.

An errand waits in the collector's outbox until its device has done it, however long that takes.
"""
