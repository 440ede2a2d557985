"""One connection to a broker that looks after itself, on a thread of its own."""

import logging
import secrets
import socket
import ssl
import threading
import time
from collections.abc import Callable, Collection
from typing import Any, NamedTuple, Self

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from edge.errors import UserError
from edge.mqtt.messages import MAX_MESSAGE_BYTES, MAX_PACKET_BYTES
from edge.mqtt.settings import MqttSettings

logger = logging.getLogger(__name__)

KEEPALIVE_S = 5  # a half-open connection is dropped after twice this
RETRY_S = (0.25, 0.5, 1, 2)  # the last repeats
MAX_UNSENT_BYTES = 4 * MAX_MESSAGE_BYTES
MAX_UNSENT_MESSAGES = 20_000  # well short of where MQTT's 16-bit packet ids repeat
PROBE_EVERY_S = 10
EXPIRY_S = 5
CLOSE_S = 5


class Received(NamedTuple):
    topic: str
    payload: bytes
    retained: bool


class Will(NamedTuple):
    topic: str
    payload: Callable[[], bytes]  # called for each connection


class _Sent(NamedTuple):
    topic: str
    size: int
    confirmed: bool


class Connection:
    """Connects, and reconnects for ever. Nothing is kept for later while there is no broker.

    Callbacks run on the connection's thread; what they raise is logged and goes no further.
    """

    def __init__(
        self,
        settings: MqttSettings,
        subscriptions: Collection[str] = (),
        on_message: Callable[[Received], object] | None = None,
        *,
        on_connect: Callable[[], object] | None = None,
        on_disconnect: Callable[[], object] | None = None,
        see_retain_flag: bool = False,
        will: Will | None = None,
    ) -> None:
        self._settings = settings
        self._address = settings.address() if settings.enabled else None
        self._tls = _tls_context(settings) if self._address and self._address.tls else None
        self._password = _password(settings)
        self._subscriptions = subscriptions
        self._on_message, self._on_connect = on_message, on_connect
        self._on_disconnect = on_disconnect
        # Random, because whoever guessed it could take over the session and set off its will.
        self._client_id = f"cardioedge{secrets.token_hex(6)}"
        self._will = will
        self._v5 = settings.protocol == "5"
        # A broker otherwise sets the flag only on messages from before the subscription.
        self._options: Any = SubscribeOptions(retainAsPublished=see_retain_flag) if self._v5 else 0
        self.connected = False
        self.error: str | None = None  # why it is not connected
        self.denied: frozenset[str] = frozenset()  # topics that the broker refuses
        self.unsent_bytes = 0
        self._refusal: str | None = None
        self._client: paho.Client | None = None
        self._unsent: dict[int, _Sent] = {}
        self._done_early: dict[int, ReasonCode] = {}
        self._probed: set[str] = set()
        self._next_probes = 0.0
        self._accounts = threading.Condition()
        self._settled = threading.Event()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="mqtt", daemon=True)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        if self._address:
            self._thread.start()
        else:
            self.error = "MQTT is switched off"
            self._settled.set()

    def wait(self, timeout: float) -> bool:
        """Waits for the first attempt to end. True if subscribed; else see `error`."""
        self._settled.wait(timeout)
        return self.connected

    def publish(
        self, topic: str, payload: bytes, *, retain: bool = False, confirm: bool = False
    ) -> bool:
        """Never blocks. False if the message was dropped: no broker, or too much is waiting.

        A broker names a denial only at QoS 1, so now and then each topic is sent that way.
        """
        client = self._client
        full = self.unsent_bytes > MAX_UNSENT_BYTES or len(self._unsent) > MAX_UNSENT_MESSAGES
        if client is None or not self.connected or full:
            return False
        confirm = confirm or retain or self._probe_due(topic)
        properties = None
        if confirm and self._v5 and not retain:
            properties = Properties(PacketTypes.PUBLISH)
            properties.MessageExpiryInterval = EXPIRY_S  # a broker must not keep it for absentees
        info = client.publish(topic, payload, int(confirm), retain, properties)
        with self._accounts:
            if info.rc != paho.MQTT_ERR_SUCCESS or client is not self._client:
                return False
            self._unsent[info.mid] = _Sent(topic, len(payload), confirm)
            self.unsent_bytes += len(payload)
            if info.mid in self._done_early:
                self._settle(info.mid, self._done_early.pop(info.mid))
        return True

    def drain(self, timeout: float, down_to_bytes: int = 0) -> bool:
        """Waits until little enough is unsent, which a lost connection also brings about."""
        with self._accounts:
            return self._accounts.wait_for(lambda: self.unsent_bytes <= down_to_bytes, timeout)

    def close(self) -> None:
        """Sends what is waiting, then disconnects without the last will."""
        self.drain(CLOSE_S)
        self._closing.set()
        if client := self._client:
            client.disconnect()
        if self._thread.is_alive():
            self._thread.join(CLOSE_S if self.connected else 0.5)

    def _probe_due(self, topic: str) -> bool:
        now = time.monotonic()
        if now >= self._next_probes:
            self._probed, self._next_probes = set(), now + PROBE_EVERY_S
        if not self._v5 or topic in self._probed:
            return False
        self._probed.add(topic)
        return True

    def _run(self) -> None:
        failures = 0
        while not self._closing.is_set():
            try:
                self._serve_one_connection()
            except (OSError, UnicodeError) as error:
                self._fail(str(error))
            except Exception as error:
                logger.exception("MQTT failed")
                self._fail(repr(error))
            was_connected, self.connected = self.connected, False
            with self._accounts:
                self._client, self.unsent_bytes = None, 0
                for account in (self._unsent, self._done_early, self._probed):
                    account.clear()
                self._accounts.notify_all()
            if was_connected:
                failures = 0
                _contained(self._on_disconnect)
            self._settled.set()
            self._closing.wait(RETRY_S[min(failures, len(RETRY_S) - 1)])
            failures += 1

    def _serve_one_connection(self) -> None:
        """A new paho client each time, because an old one would send again what it still holds."""
        assert self._address
        client = paho.Client(
            CallbackAPIVersion.VERSION2,
            self._client_id,
            protocol=paho.MQTTv5 if self._v5 else paho.MQTTv311,
            reconnect_on_failure=False,
        )
        client.max_inflight_messages = 0  # paho's own queue would let QoS 0 overtake QoS 1
        if self._tls:
            client.tls_set_context(self._tls)
        if self._settings.username:
            client.username_pw_set(self._settings.username, self._password)
        if self._will:
            client.will_set(self._will.topic, self._will.payload(), qos=1, retain=True)
        client.on_socket_open = _tune_socket
        client.on_socket_register_write = lambda *_: None  # so only this thread writes
        client.on_connect = self._handle_connack
        client.on_subscribe = self._handle_suback
        client.on_publish = self._handle_published
        client.on_message = self._handle_message
        properties = None
        if self._v5:
            properties = Properties(PacketTypes.CONNECT)
            properties.MaximumPacketSize = MAX_PACKET_BYTES
        self._refusal = None
        client.connect(self._address.host, self._address.port, KEEPALIVE_S, properties=properties)
        self._client = client
        if self._closing.is_set():
            client.disconnect()
        while client.loop(timeout=1) == paho.MQTT_ERR_SUCCESS:
            pass
        if not self._closing.is_set():
            self._fail(self._refusal or "the connection was lost")

    def _fail(self, cause: str) -> None:
        error = f"No broker at {self._settings.broker}: {cause}"
        if error != self.error:
            logger.warning("%s. Trying again.", error)
        self.error = error

    def _handle_connack(
        self, client: paho.Client, _data: Any, _flags: Any, reason: ReasonCode, _more: Any
    ) -> None:
        if reason.is_failure:
            self._refusal = f"it refused the login ({reason})"
        elif self._subscriptions:
            client.subscribe([(topic, self._options) for topic in self._subscriptions])
        else:
            self._ready()

    def _handle_suback(
        self, _client: Any, _data: Any, _mid: int, reasons: list[ReasonCode], _more: Any
    ) -> None:
        for topic, reason in zip(self._subscriptions, reasons, strict=False):
            self._note_outcome(topic, reason)
        self._ready()

    def _ready(self) -> None:
        logger.info("Connected to %s", self._settings.broker)
        self.connected, self.error = True, None
        _contained(self._on_connect)
        self._settled.set()

    def _handle_message(self, _client: Any, _data: Any, message: paho.MQTTMessage) -> None:
        if handler := self._on_message:
            payload = bytes(message.payload)
            _contained(lambda: handler(Received(message.topic, payload, message.retain)))

    def _handle_published(
        self, _client: Any, _data: Any, mid: int, reason: ReasonCode, _more: Any
    ) -> None:
        with self._accounts:
            if mid in self._unsent:
                self._settle(mid, reason)
            else:
                self._done_early[mid] = reason  # before `publish` could note it

    def _settle(self, mid: int, reason: ReasonCode) -> None:
        sent = self._unsent.pop(mid)
        self.unsent_bytes -= sent.size
        if sent.confirmed:
            self._note_outcome(sent.topic, reason)
        self._accounts.notify_all()

    def _note_outcome(self, topic: str, reason: ReasonCode) -> None:
        if not reason.is_failure:
            self.denied -= {topic}
        elif topic not in self.denied:
            logger.error("The broker denied %s (%s). Check its ACL for this login.", topic, reason)
            self.denied |= {topic}


def _contained(callback: Callable[[], object] | None) -> None:
    try:
        if callback:
            callback()
    except Exception:
        logger.exception("An MQTT callback failed")


def _tune_socket(_client: Any, _data: Any, link: Any) -> None:
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):  # or Linux would deliver old vitals minutes later
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 2000 * KEEPALIVE_S)


def _tls_context(settings: MqttSettings) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=settings.ca_file, cadata=settings.ca_pem)
    except (OSError, TypeError, ValueError) as error:
        source = settings.ca_file or "mqtt.ca_pem"
        raise UserError(f"Cannot read the CA certificate in {source}: {error}") from error


def _password(settings: MqttSettings) -> str | None:
    if settings.password_file is None:
        return settings.password
    try:
        return settings.password_file.read_text().strip()
    except (OSError, UnicodeError) as error:
        raise UserError(f"Cannot read the password in {settings.password_file}.") from error
