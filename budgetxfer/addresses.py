"""Web addresses as they may be stored and shown."""

import re

_IN_TEXT = re.compile(r"https?://\S*[^\s'\".,:;)]", re.IGNORECASE)


def is_web(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def public(location: str) -> str:
    """The location less its password and query, either of which may be a secret. Placeholders stay."""
    if not is_web(location):
        return location
    address, _, query = re.sub(r"(?<=://)[^/]*@", "", location, count=1).partition("#")[0].partition("?")
    kept = "&".join(part for part in query.split("&") if "{language}" in part or "{split}" in part)
    return f"{address}?{kept}" if kept else address


def without_secrets(text: str) -> str:
    """The text with every address in it made public."""
    return _IN_TEXT.sub(lambda address: public(address[0]), text)
