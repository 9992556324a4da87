"""Text as it comes from users' files and goes to their logs."""

import re

# From a URL's scheme up to white space, or to the next URL.
_URL = re.compile(r"(?<![A-Za-z])([A-Za-z]*)://((?:\w*://)?(?:(?![A-Za-z]{0,20}://)\S)*)")
_LOGIN = re.compile(
    r"""
    (?: (?! (?:[^/:@]*\.[^/:@]*|localhost|\[[^/@]*\]) :\d{1,5} [/?\#]  # Not a host and its port,
          | [^/:@]* :(?:80|443|8443|[3589]0[08]0) [/?\#]               # nor a web server's usual port,
          | \[ )                                                       # nor an IPv6 address.
        [^/:?\#]* : [^@]* @ (?:[^/]*@)?     # A user and a password, which may hold any character,
        (?:[^/.:]*/[^@?]*@ (?:[^/]*@)?)?    # even an @ and then a slash.
      | [^/?\#]+ @                          # Or a user alone.
    )""",
    re.VERBOSE,
)
_SECRET_IN_QUERY = re.compile(
    r"([?&;](?:\w+[-_]){0,2}(?:password|passwd|pwd|token|secret|api[-_]?key|sig|signature)=)[^&;'\",)\]]+",
    re.IGNORECASE,
)
# A user name with no password is a token from this length on, as in https://TOKEN@github.com.
SHORTEST_TOKEN = 20
# In URLs of these schemes, it is a token at any length.
_TOKEN_SCHEMES = ("http", "https", "redis", "rediss", "nats")
# A benchmark's source often builds its URL, as in f"postgresql://app:{password}@db".
_PLACEHOLDER = re.compile(r"(?:^|:)(?:\$?\{\w*\}|%s)@$")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def without_credentials(text: str) -> str:
    """Drop `user:password@` or `user@` from every URL in the text, and mask `?password=` and the like."""
    return _URL.sub(lambda url: _clean_url(url[1], url[2], keep_user=False), text) if "://" in text else text


def without_secrets(text: str) -> str:
    """The same, but a plain user name stays, as in ssh://git@host: it may be what tells two names apart."""
    return _URL.sub(lambda url: _clean_url(url[1], url[2], keep_user=True), text) if "://" in text else text


def may_hold_secrets(data: bytes) -> bool:
    """A quick test of UTF-8 text: where it is false, the two functions above would change nothing."""
    return b"://" in data and (b"@" in data or b"=" in data)


def _clean_url(scheme: str, rest: str, keep_user: bool) -> str:
    login = found[0] if (found := _LOGIN.match(rest)) else ""
    is_secret = ":" in login or len(login) > SHORTEST_TOKEN or scheme.lower() in _TOKEN_SCHEMES
    if not keep_user or (is_secret and not _PLACEHOLDER.search(login)):
        rest = rest.removeprefix(login)
    return f"{scheme}://" + _SECRET_IN_QUERY.sub(r"\1***", rest)


def printable(text: str) -> str:
    """Spell out control characters, so that a name cannot drive the terminal."""
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 run`, `1,200 runs`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
