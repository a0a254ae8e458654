"""Web addresses as they may be stored and shown."""

import re

_IN_TEXT = re.compile(r"https?://\S*[^\s'\".,:;)]", re.IGNORECASE)
_SECRET_NAME = re.compile(r"(?:token|sig|signature|secret|password|pwd|credential|auth|key|keyid)$", re.IGNORECASE)


def is_web(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def public(location: str) -> str:
    """The location less its password and query, either of which may be a secret. Placeholders stay."""
    if not is_web(location):
        return location
    address, _, query = re.sub(r"(?<=://)[^/]*@", "", location, count=1).partition("#")[0].partition("?")
    kept = "&".join(part for part in query.split("&") if "{language}" in part or "{split}" in part)
    return f"{address}?{kept}" if kept else address


def without_queries(message: str) -> str:
    """A program's message, in which any part of a link's query may be a secret."""
    return _IN_TEXT.sub(lambda link: public(link[0]), message)


def without_secrets(text: str) -> str:
    """Prose, with no password or token in its links. The rest of a link stays, so that it still works."""
    return _IN_TEXT.sub(lambda link: _public_link(link[0]), text)


def _public_link(link: str) -> str:
    if "{language}" in link:  # a dataset's address, whose token may have any name
        return public(link)
    address, mark, query = re.sub(r"(?<=://)[^/?]*@", "", link, count=1).partition("?")
    kept = [part for part in query.split("&") if not _is_secret(part)]
    return address + mark + "&".join(kept) if kept else address


def _is_secret(parameter: str) -> bool:
    name, _, value = parameter.partition("=")
    return bool(value and _SECRET_NAME.search(name))
