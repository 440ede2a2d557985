import pytest

from edge.errors import UserError
from edge.mqtt.connection import MAX_UNSENT_BYTES, Connection, Will
from edge.mqtt.embedded import embedded_broker
from edge.mqtt.settings import MqttSettings
from scripts.fault_run.relay import Relay
from tests.edge.mqtt.parts import Listener
from tests.mosquitto import wait_until


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("mqtt://127.0.0.1", ("127.0.0.1", 1883, False)),
        ("MQTT://LocalHost:5/", ("localhost", 5, False)),
        ("mqtt://[::1]:7", ("::1", 7, False)),
        ("mqtts://ward.invalid", ("ward.invalid", 8883, True)),
    ],
)
def test_urls(url, address):
    assert MqttSettings(broker=url).address() == address


@pytest.mark.parametrize(
    "url", ["", "localhost", "http://a", "mqtt://a:x", "mqtt://[", "mqtts://a/b"]
)
def test_a_bad_url_is_named(url):
    with pytest.raises(UserError, match="must be mqtt://HOST:PORT"):
        MqttSettings(broker=url).address()


@pytest.mark.parametrize("host", ["ward.invalid", "192.0.2.1", "127.0.0.1.invalid"])
def test_plain_text_to_another_machine_must_be_chosen(host):
    with pytest.raises(UserError, match="send_health_data_in_plain_text"):
        MqttSettings(broker=f"mqtt://{host}").address()
    chosen = MqttSettings(broker=f"mqtt://{host}", send_health_data_in_plain_text=True)
    assert chosen.address().host == host


def test_a_password_is_never_repeated():
    with pytest.raises(UserError, match="must not hold a login") as refusal:
        MqttSettings(broker="mqtt://me:hunter2@localhost").address()
    assert "hunter2" not in str(refusal.value) + repr(MqttSettings(password="hunter2"))


def test_it_connects_later_and_keeps_nothing_from_before(mosquitto):
    mosquitto.stop()
    with Connection(MqttSettings(broker=mosquitto.url)) as sender:
        assert not sender.wait(30)
        assert "refused" in sender.error
        assert not sender.publish("t", b'"old"', confirm=True)
        mosquitto.start()
        with Listener(mosquitto.url) as listener:
            wait_until(lambda: sender.publish("t", b'"new"'))
            assert wait_until(lambda: listener.on("t")) == ["new"]


def test_an_exception_in_a_callback_stops_nothing(mosquitto, caplog):
    heard = []

    def fragile(message):
        heard.append(int(message.payload))

    settings = MqttSettings(broker=mosquitto.url)
    with Connection(settings, ["t"], fragile, on_connect=lambda: 1 / 0) as connection:
        wait_until(lambda: connection.connected)
        for payload in (b"1", b"not a number", b"2"):
            connection.publish("t", payload)
        wait_until(lambda: heard == [1, 2])
    assert "ZeroDivisionError" in caplog.text
    assert "ValueError" in caplog.text


def test_a_half_open_connection_holds_little_and_is_replaced(mosquitto):
    connections = []
    with Relay(mosquitto.port) as relay, Listener(mosquitto.url) as listener:
        sender = Connection(
            MqttSettings(broker=f"mqtt://127.0.0.1:{relay.port}"),
            on_connect=lambda: connections.append(1),
            will=Will("will", lambda: b"{}"),
        )
        with sender:
            wait_until(lambda: sender.connected)
            relay.go_silent()
            taken = [sender.publish("t", b"0" * 100_000, confirm=True) for _ in range(100)]
            assert sum(taken) <= MAX_UNSENT_BYTES / 100_000 + 1
            wait_until(lambda: len(connections) >= 2)
            wait_until(lambda: sender.publish("t", b'"new"') and listener.on("t"))
            assert set(listener.on("t")) == {"new"}


def test_the_embedded_broker_carries_and_retains_messages():
    with embedded_broker() as settings, Listener(settings) as sender:
        sender.send("kept", {"n": 1}, retain=True)
        sender.first("kept")
        with Listener(settings, "kept") as late:
            assert late.first("kept") == {"n": 1}
