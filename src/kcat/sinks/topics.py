"""A listener's MQTT topics, and the messages from which Home Assistant makes its sensors."""

import json
import re
import zlib
from dataclasses import dataclass

from kcat import __version__

_RESERVED = "event", "status"


@dataclass(frozen=True)
class Topics:
    name: str

    @property
    def status(self) -> str:
        return self._below("status")

    @property
    def health(self) -> str:
        return self._below("status/input")

    @property
    def event(self) -> str:
        return self._below("event")

    def state(self, label: str) -> str:
        return self._below(_escaped(label[0]) + label[1:] if label in _RESERVED else _level(label))

    def discovery(self, label: str) -> tuple[str, str]:
        """The topic and the payload that describe a class as a binary sensor."""
        device, sensor = f"kcat_{_identifier(self.name)}", _identifier(label)
        config = {
            "name": label,
            "unique_id": f"{device}/{sensor}",
            "device_class": "sound",
            "state_topic": self.state(label),
            "availability_topic": self.status,
            "device": {
                "identifiers": [device],
                "name": self.name,
                "model": "kcat",
                "sw_version": __version__,
            },
            "origin": {"name": "kcat", "sw_version": __version__},
        }
        return f"homeassistant/binary_sensor/{device}/{sensor}/config", json.dumps(config)

    def _below(self, levels: str) -> str:
        return f"kcat/{_level(self.name)}/{levels}"


def _level(name: str) -> str:
    """A name as one level of a topic. What MQTT forbids there is written as in a URL.

    So is `~`, which Home Assistant takes for an abbreviation.
    """
    return "".join(c if c.isprintable() and c not in "/+#%~" else _escaped(c) for c in name)


def _escaped(character: str) -> str:
    return "".join(f"%{byte:02X}" for byte in character.encode(errors="surrogateescape"))


def _identifier(name: str) -> str:
    """In the characters that discovery allows. A checksum keeps changed names apart."""
    plain = re.sub(r"[^a-zA-Z0-9_-]", "_", name)
    return name if plain == name else f"{plain}_{zlib.crc32(_level(name).encode()):08x}"
