"""Home Assistant's own core and MQTT integration, printing each state as a line of JSON.

Run by the Python that has `homeassistant`, with a folder that holds configuration.yaml and a port.
"""

import asyncio
import json
import sys
from types import MappingProxyType
from unittest.mock import MagicMock

from homeassistant import auth, bootstrap, config, config_entries, core, loader
from homeassistant.components.mqtt import const
from homeassistant.setup import async_setup_component


def say(*words):
    print(json.dumps(words), flush=True)


async def main(folder, port):
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    hass.http = MagicMock()  # no web server
    for component in ("http", "file_upload", "websocket_api"):
        hass.config.components.add(component)
    hass.services.async_register(
        "notify", "notify", lambda call: say("phone", call.data["message"])
    )
    hass.bus.async_listen(
        "state_changed",
        core.callback(lambda event: say(event.data["entity_id"], event.data["new_state"].state)),
    )
    for component in ("homeassistant", "automation"):
        await async_setup_component(hass, component, await config.async_hass_config_yaml(hass))
    entry = config_entries.ConfigEntry(
        domain="mqtt",
        data={"broker": "127.0.0.1", "port": int(port), "protocol": "5"},
        version=const.CONFIG_ENTRY_VERSION,
        minor_version=const.CONFIG_ENTRY_MINOR_VERSION,
        title="broker",
        source="user",
        options={},
        unique_id=None,
        discovery_keys=MappingProxyType({}),
        subentries_data=None,
    )
    await hass.config_entries.async_add(entry)
    await hass.async_start()
    await asyncio.Event().wait()


asyncio.run(main(*sys.argv[1:]))
