"""A broker inside this process, for the demo. It has no logins and listens only on loopback."""

import asyncio
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from edge.mqtt.settings import MqttSettings

HOST = "127.0.0.1"
WAIT_S = 30


@contextmanager
def embedded_broker() -> Iterator[MqttSettings]:
    """Runs a broker on a free port, and yields the settings that reach it."""
    from amqtt.broker import Broker

    for chatty in ("amqtt", "transitions"):
        logging.getLogger(chatty).setLevel(logging.CRITICAL)
    with socket.create_server((HOST, 0)) as probe:
        address = f"{HOST}:{probe.getsockname()[1]}"
    config = {
        "listeners": {"default": {"bind": address}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }

    async def start() -> Broker:
        broker = Broker(config)
        await broker.start()
        return broker

    async def cancel_all() -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, name="broker", daemon=True)
    thread.start()
    try:
        broker = asyncio.run_coroutine_threadsafe(start(), loop).result(WAIT_S)
        try:
            yield MqttSettings(broker=f"mqtt://{address}", protocol="3.1.1")
        finally:
            asyncio.run_coroutine_threadsafe(broker.shutdown(), loop).result(WAIT_S)
            asyncio.run_coroutine_threadsafe(cancel_all(), loop).result(WAIT_S)
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
