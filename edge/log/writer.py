"""The daemon's way into the log: a thread behind a bounded queue."""

import logging
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Self

import msgspec

from edge.entries import Admission, Entry, Event, Mode, Setting, Value
from edge.errors import UserError
from edge.log.backlog import Backlog
from edge.log.clock import Clock, random_boot
from edge.log.deleting import freed_bytes, reclaim, scrub
from edge.log.files import claim, set_aside
from edge.log.kinds import DEVICE, new_stretch, pseudonym
from edge.log.rows import Record, is_the_devices, kind_of, record_of
from edge.log.session import News, Session
from edge.log.settings import StorageSettings
from edge.log.state import salvaged_state
from edge.log.store import UnusableLog, is_busy, is_damage, is_read_only
from edge.log.waveforms import continues, pack
from edge.signals.frames import Frame

BATCH_S = 9  # a frame is a little late, so the oldest sample waits just under 10 s
ROUTINE = ("vitals", "minute", "hrv", "prediction")  # all other kinds are committed at once
BACKLOG_BYTES = 6 << 20  # about an hour of six sensors
SIMULATION_BACKLOG_BYTES = 1 << 19
TURN_S = 0.5
DISK_CHECK_S = 30
PATIENCE_S = 30  # with another process that holds the database
UNKNOWN = "?"  # the person, while the log cannot be read
DISK_TROUBLE = (UnusableLog, sqlite3.Error, OSError)

logger = logging.getLogger(__name__)


class Writer:
    """Live, no method but `close` waits for the disk. In other modes `add` keeps pace with it."""

    def __init__(
        self,
        path: Path,
        mode: Mode,
        settings: StorageSettings | None = None,
        clock: Clock | None = None,
        device_settings: Mapping[str, float | str] | None = None,
    ) -> None:
        """`device_settings` are those of the settings file that readers of the log need too."""
        self._path, self._mode, self._clock = path, mode, clock or Clock()
        self._settings = settings or StorageSettings()
        self.boot = self._clock.boot if mode == "live" else random_boot()
        self.fault: str | None = None  # why nothing is being recorded
        self.free_bytes: int | None = None
        self.restored: list[Entry] = []

        self._changed = threading.Condition()  # guards the members of this paragraph
        self._person = UNKNOWN
        self._state: dict[str, Value | Setting] = {}  # for a new file, if this one is damaged
        self._event_times: dict[str, float] = {}  # each alarm's latest
        self._frames: list[Frame] = []
        self._backlog = Backlog(BACKLOG_BYTES)
        self._news: list[News] = []
        self._waiting_since: float | None = None
        self._due = self._closing = False
        self._committing = 0

        self._lock: BinaryIO | None = None
        self._session: Session | None = None
        self._failing_since: float | None = None
        self._disk_is_broken = False
        self._scrubbed = False  # an erasure that a power cut broke off is finished once
        self._first_person = UNKNOWN  # the log's, when it was opened
        self._next_disk_check = 0.0
        try:
            self._start()
        except BaseException:
            self._release()
            raise
        known = {entry.name: entry.value for entry in self.restored if isinstance(entry, Setting)}
        now = self._clock.monotonic() if mode == "live" else 0
        changed = (device_settings or {}).items() - known.items()
        self.add(Setting(now, name, value) for name, value in changed)
        self._thread = threading.Thread(target=self._run, name="log", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def synced(self) -> bool:
        return self._clock.synced()

    @property
    def backlog(self) -> int:
        """How many entries wait for the disk."""
        return len(self._backlog) + self._committing

    def add(self, entries: Iterable[Entry], frame: Frame | None = None) -> None:
        """Queues a frame and entries. Those after an Admission are the new person's."""
        with self._changed:
            if self._mode != "live":
                self._changed.wait_for(self._has_room)
            if frame and frame.traces:
                if self._frames and not continues(self._frames[-1], frame):
                    self._pack()
                self._frames.append(frame)
                self._waiting_since = self._waiting_since or time.monotonic()
            for entry in entries:
                if isinstance(entry, Admission):
                    self._switch_to(entry.person or new_stretch())
                self._queue(self._in_order(entry) if isinstance(entry, Event) else entry)
                self._due |= kind_of(type(entry)) not in ROUTINE
            if len(self._frames) >= BATCH_S:
                self._pack()
                self._due = True
            if self._due or self._backlog.size >= SIMULATION_BACKLOG_BYTES:
                self._due = True
                self._changed.notify_all()

    def poll(self, close_stay: Callable[[], list[Entry]] = list) -> list[Entry]:
        """What the monitor has yet to learn from the log.

        An Admission takes effect here, after the last entries that `close_stay` gives of the
        person who leaves.
        """
        entries = []
        with self._changed:
            news, self._news = self._news, []
            if any(isinstance(entry, Admission) for _, entry in news):
                self.add(close_stay())
            for person, entry in news:
                if isinstance(entry, Admission):
                    self._switch_to(person)
                if person in (self._person, DEVICE):
                    entries.append(entry)
                    self._remember(entry)
        return entries

    def close(self) -> None:
        """Commits all that was added. UserError if the disk will not take it."""
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._thread.join()
        self._release()
        if self.backlog:
            raise UserError(f"{self.backlog} entries could not be stored. {self.fault}")

    def _has_room(self) -> bool:
        # A busy database is waited for however long; a broken disk would be for ever.
        return self._backlog.size < SIMULATION_BACKLOG_BYTES or self._disk_is_broken

    def _switch_to(self, person: str) -> None:
        self._pack()
        self._person = person
        self._state = {key: entry for key, entry in self._state.items() if is_the_devices(entry)}

    def _in_order(self, event: Event) -> Event:
        """After a stall the monitor's clock steps back, but no alarm may end before it began."""
        latest = max(event.time, self._event_times.get(event.alarm, event.time))
        self._event_times[event.alarm] = latest
        return msgspec.structs.replace(event, time=latest)

    def _remember(self, entry: Entry) -> None:
        if isinstance(entry, Value | Setting):
            self._state[entry.key] = entry

    def _pack(self) -> None:
        if self._frames:
            waveform, data = pack(self._frames)
            self._frames = []
            if waveform.channels:
                self._queue(waveform, data)

    def _queue(self, entry: Entry, data: bytes | None = None) -> None:
        self._waiting_since = self._waiting_since or time.monotonic()
        try:
            self._backlog.add(record_of(entry, self._person, self.boot, data))
            self._remember(entry)
        except msgspec.ValidationError as error:
            kind, when = kind_of(type(entry)), float(entry.time)
            logger.error("A %s entry cannot be stored: %s", kind, error)
            self._backlog.note_loss(self._person, self.boot, kind, when, when)

    def _start(self) -> None:
        for _ in range(2):  # the second time, with a new file in place of a damaged one
            try:
                self._open()
                break
            except DISK_TROUBLE as error:
                if is_damage(error):
                    self._salvage()
                self._failed(error)
        else:
            # The patient's limits still apply on a disk that can only be read.
            with suppress(*DISK_TROUBLE):
                if self._path.is_file() and self._path.stat().st_size:
                    session = Session(self._path, self._mode, self.boot, self._clock, write=False)
                    with session.log:
                        self._meet(session)
        self.restored += self.poll()

    def _salvage(self) -> None:
        """Takes the person, values and limits from a damaged log, if those pages can be read."""
        with suppress(*DISK_TROUBLE):
            person, state = salvaged_state(self._path, self._mode, self.boot, self._clock)
            self._news = [News(person, entry) for entry in state]
        self.restored = self.poll()

    def _open(self) -> Session:
        self._lock = self._lock or claim(self._path)
        self._session = session = Session(self._path, self._mode, self.boot, self._clock)
        try:
            self._meet(session)
        except BaseException:
            self._close_session()
            raise
        session.commit([])
        self.fault, self._disk_is_broken = None, False
        return session

    def _meet(self, session: Session) -> None:
        """Takes the log's person. A file that replaces a damaged one takes ours, with limits."""
        person = session.log.person
        if self._person != UNKNOWN and session.log.last_seq == 0:
            entry = Admission(session.now().time, pseudonym(self._person))
            admission = record_of(entry, self._person, self.boot)
            with self._changed:
                ours = (record_of(e, self._person, self.boot) for e in self._state.values())
                unqueued = [record for record in ours if record not in self._backlog]
                self._backlog.put_back([admission, *unqueued], [])
                self._due = True
        elif self._first_person == UNKNOWN and self._person != UNKNOWN:
            # Somebody was admitted while the log could not be read.
            with self._changed:
                self._news += [News(DEVICE, e) for e in session.state(person) if is_the_devices(e)]
        elif person != self._first_person:
            news = [News(person, e) for e in session.arrival(person)]
            with self._changed:
                self._news += news
        self._first_person = person

    def _run(self) -> None:
        while True:
            with self._changed:
                if self._failing_since is None:
                    self._changed.wait_for(lambda: self._due or self._closing, TURN_S)
                closing = self._closing
            try:
                self._turn(self._session or self._open(), closing)
                self._failing_since, self.fault, self._disk_is_broken = None, None, False
                if closing:
                    return
            except Exception as error:  # whatever it is, monitoring goes on and the fault shows
                self._failed(error)
                if closing and self.fault and not is_damage(error):
                    return
                time.sleep(TURN_S)

    def _turn(self, session: Session, closing: bool) -> None:
        if not closing and time.monotonic() >= self._next_disk_check:
            self._tend_disk(session)
        records: list[Record] = []
        losses: list[Record] = []
        with self._changed:
            waited = time.monotonic() - (self._waiting_since or time.monotonic())
            if self._due or closing or waited >= BATCH_S - 0.5:
                self._pack()
                records, losses = self._backlog.take()
                self._committing = len(records) + len(losses)
                self._due, self._waiting_since = False, None
                self._changed.notify_all()
        try:
            session.commit([self._owned(record) for record in (*records, *losses)])
        except BaseException:
            with self._changed:
                self._backlog.put_back(records, losses)
                self._due = True
            raise
        finally:
            self._committing = 0
        self._pass_on_news(session)

    def _owned(self, record: Record) -> Record:
        return record._replace(person=self._first_person) if record.person == UNKNOWN else record

    def _pass_on_news(self, session: Session) -> None:
        if session.ages_changed:
            person = self._person
            session.news += [News(person, e) for e in session.state(person) if isinstance(e, Value)]
            session.ages_changed = False
        with self._changed:
            self._news += session.news
        session.news.clear()

    def _tend_disk(self, session: Session) -> None:
        self._next_disk_check = time.monotonic() + DISK_CHECK_S
        disk = shutil.disk_usage(self._path.parent)
        self.free_bytes = disk.free
        # If the disk is in trouble, the commit that follows reports it.
        with suppress(UnusableLog, sqlite3.OperationalError):
            short = disk.free + freed_bytes(session.log) < self._settings.reserve_bytes(disk.total)
            if short and reclaim(session.log, self.boot, session.now().time):
                self._next_disk_check = 0.0
            if not self._scrubbed:
                self._scrubbed = True
                scrub(session.log)

    def _failed(self, error: Exception) -> None:
        now = time.monotonic()
        self._failing_since = self._failing_since or now
        busy = is_busy(error)
        if not busy or now - self._failing_since >= PATIENCE_S:
            fault = str(error) if isinstance(error, UserError) else f"{self._path}: {error}."
            if fault != self.fault:
                logger.error("Not recording. %s", fault)
            self.fault = fault
        with self._changed:
            self._disk_is_broken = not busy
            self._changed.notify_all()
        if is_read_only(error):
            self._close_session()  # a file that was opened read-only stays so
        if is_damage(error):
            self._close_session()
            with suppress(OSError):
                logger.error("The damaged log is now %s", set_aside(self._path, "damaged"))

    def _close_session(self) -> None:
        if self._session:
            self._session.log.close()
            self._session = None

    def _release(self) -> None:
        self._close_session()
        if self._lock:
            self._lock.close()
