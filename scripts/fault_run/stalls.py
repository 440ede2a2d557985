"""Trouble for one running daemon: a blocked database, an exception, a dead link."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from edge.log.kinds import Waveform
from edge.log.rows import decode
from edge.log.waveforms import unpack
from edge.mqtt import topics
from scripts.fault_run.compare import query
from scripts.fault_run.relay import Relay
from scripts.fault_run.rig import Outcome, Rig, patiently
from scripts.fault_run.screen import Screen

BLOCKED_S = 5
ECG_HZ = 250
TICK_S = 0.2
# The daemon, with a callback that raises on one payload.
FRAGILE = """
from edge.cli import main
from edge.mqtt.requests import Commands
receive = Commands.receive
Commands.receive = lambda self, got: 1 / 0 if got.payload == b"raise" else receive(self, got)
main()
"""


def stalls(folder: Path) -> Outcome:
    outcome = Outcome()
    with Rig(folder, ["home"]) as rig, Relay(rig.port) as relay, (screen := Screen(rig)).connection:
        rig.collector()
        broker = f"mqtts://127.0.0.1:{relay.port}"
        options = ("--simulate", "real_time", "--broker", broker)
        daemon = rig.daemon("home", *options, launch=("-c", FRAGILE))
        screen.wait_for_vitals(5)  # so that the block spans the first commit

        with closing(sqlite3.connect(rig.log("home"), timeout=60)) as db:
            db.execute("BEGIN EXCLUSIVE")
            screen.wait_for_vitals(BLOCKED_S + 1)
        commands = topics.topic("home", topics.COMMAND)
        patiently(
            lambda: screen.connection.publish(commands, b"raise") and daemon.said("ZeroDivision")
        )

        relay.go_silent()
        began = time.monotonic()
        screen.wait_for_vitals(2)
        outcome.figures.append(f"vitals back {time.monotonic() - began:.0f} s after the link died")
        outcome.require(screen.obeyed(), "a command was refused afterwards")
        rig.wait_for_collector(["home"])
        daemon.stop()
        rig.compare(["home"], outcome)

    rows = query(rig.copy("home"), "SELECT body, data FROM entries WHERE kind = 'waveform'")
    waveforms = [
        (entry, data) for body, data in rows if isinstance(entry := decode(body), Waveform)
    ]
    ecg = np.concatenate([unpack(*waveform)["ecg"] for waveform in waveforms])
    span = waveforms[-1][0].time - waveforms[0][0].time + waveforms[0][0].seconds
    outcome.require(len(ecg) == span * ECG_HZ, "whole seconds of ECG are missing")
    lost = np.isnan(ecg[2 * ECG_HZ : -2 * ECG_HZ])  # but for starting and stopping
    longest = int(np.diff(np.flatnonzero(~np.r_[False, lost, False])).max()) - 1
    outcome.figures.append(
        f"{lost.sum()} of {len(lost):,} ECG samples lost, at most {longest} in a row"
    )
    # A busy machine makes the sampler miss single slots. A stall would lose whole ticks.
    outcome.aim(longest < TICK_S * ECG_HZ, "samples were lost")
    return outcome
