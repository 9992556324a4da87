"""The one place where the bytes of a user's file become text."""

import logging

log = logging.getLogger(__name__)

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# What Windows saves in Western Europe and the Americas, Russia, Japan, China and Korea. The other Latin
# code pages are left out, because a short file does not tell them from Windows-1252.
_CODE_PAGES = ("cp1252", "cp1251", "cp932", "gb18030", "cp949")


def decode_text(data: bytes, file_name: str) -> str:
    """The file's text. A code page can only be guessed, so the user is told which one was taken."""
    from chardet import detect

    found = detect(data, include_encodings=_UNICODE + _CODE_PAGES, max_bytes=len(data) + 1)
    # chardet names no encoding for text that is full of colour codes.
    encoding = found["encoding"] or "utf-8"
    if encoding.lower() not in _UNICODE and not data.isascii():
        log.info(f"{file_name}: read as {encoding}. If its names look wrong, save it as UTF-8.")
    return data.decode(encoding, errors="replace")
