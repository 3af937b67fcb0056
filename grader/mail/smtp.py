"""Handing letters to an SMTP server, knowing at each failure whether one may have gone out."""

import smtplib
import ssl
import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.headerregistry import Address
from pathlib import Path

from grader.errors import GraderError, InputError
from grader.mail.journal import Journal
from grader.mail.letter import Letter, Outcome

TIMEOUT_SECONDS = 60
# The wait before each try at one letter.
RETRY_SECONDS = (0, 0, 1, 3)

_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_CLOSING = 421


@dataclass(frozen=True, kw_only=True)
class Server:
    host: str
    port: int | None = None
    # "starttls", "tls" or "none". By default it is "tls" on port 465 and "starttls" elsewhere.
    security: str | None = None
    user: str = ""
    password: str = field(default="", repr=False)
    ca_file: Path | None = None

    def __post_init__(self) -> None:
        if self.security == "none" and (self.user or self.host not in _THIS_MACHINE):
            raise InputError("--security none is only for localhost, and without --user.")
        if not (self.user + self.password).isascii():
            raise InputError("The user and password must be ASCII. Use an app password.")

    def connect(self) -> smtplib.SMTP:
        security = self.security or ("tls" if self.port == _PORTS["tls"] else "starttls")
        port = self.port or _PORTS[security]
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
        except ssl.SSLError:
            raise InputError(f"{self.ca_file} holds no certificate in PEM format.") from None
        connection: smtplib.SMTP | None = None
        try:
            if security == "tls":
                connection = smtplib.SMTP_SSL(
                    self.host, port, timeout=TIMEOUT_SECONDS, context=context
                )
            else:
                connection = smtplib.SMTP(self.host, port, timeout=TIMEOUT_SECONDS)
            if security == "starttls":
                connection.starttls(context=context)
            connection.ehlo_or_helo_if_needed()
            if self.user:
                connection.login(self.user, self.password)
        except (OSError, UnicodeError) as error:
            if connection:
                connection.close()
            if advice := _advice(error):
                raise InputError(f"{self.host}, port {port}: {_said(error)} {advice}") from None
            raise
        return connection


class Courier:
    """Sends letters over one connection, and opens another whenever the server drops it."""

    def __init__(self, server: Server, sender: Address, journal: Journal) -> None:
        self._server = server
        self._sender = sender
        self._journal = journal
        self._connection: smtplib.SMTP | None = None

    def deliver(self, letter: Letter) -> Outcome:
        content = letter.as_bytes(self._sender)
        for wait in RETRY_SECONDS:
            time.sleep(wait)
            try:
                self._connection = self._connection or self._server.connect()
                return self._try(self._connection, letter, content)
            except OSError as error:
                self.close()
                trouble = _said(error)
        raise GraderError(
            f"Sending through {self._server.host} stopped: {trouble} Check the host and the port, "
            "or wait, and run the command again. It will skip what was sent."
        )

    def close(self) -> None:
        if self._connection:
            with suppress(OSError):
                self._connection.quit()
            self._connection.close()
            self._connection = None

    def _try(self, connection: smtplib.SMTP, letter: Letter, content: bytes) -> Outcome:
        """Raises OSError only where the letter has certainly not been accepted."""
        options = ["SMTPUTF8", "BODY=8BITMIME"] if letter.is_international(self._sender) else []
        if options and not connection.has_extn("smtputf8"):
            return letter.outcome("refused", "The server takes only addresses in ASCII.")
        reply: bytes | str
        code, reply = connection.mail(self._sender.addr_spec, options)
        if code >= 500:
            raise InputError(
                f"{self._server.host} takes no mail from {self._sender.addr_spec}: "
                f"{_reply(code, reply)} Check --from and --user."
            )
        if code >= 400:
            raise smtplib.SMTPResponseException(code, reply)

        code, reply = connection.rcpt(letter.to.addr_spec)
        if code in (250, 251):
            self._journal.record(letter, "sending")
            try:
                code, reply = connection.data(content)
            except smtplib.SMTPDataError as error:
                code, reply = error.smtp_code, error.smtp_error
            except OSError:
                code = -1
            if code == 250:
                self._journal.record(letter, "sent")
                return letter.outcome("sent")
            if code < 400:
                self.close()
                return letter.outcome("uncertain", "Never confirmed by the server.")
            self._journal.record(letter, "refused")
        if code == _CLOSING:
            raise smtplib.SMTPResponseException(code, reply)
        try:
            connection.rset()
        except OSError:
            self.close()
        return letter.outcome("refused", _reply(code, reply))


def _advice(error: Exception) -> str:
    """The cure for a failure to connect that trying again cannot mend."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return "Check --host. If your institution signs its own certificates, give --ca-file."
    if isinstance(error, smtplib.SMTPAuthenticationError):
        return "Check the user and the password. Many providers ask for an app password."
    if isinstance(error, UnicodeError):
        return "Check --host."
    mismatch = isinstance(error, ssl.SSLError) and error.reason == "WRONG_VERSION_NUMBER"
    if mismatch or type(error) in (smtplib.SMTPNotSupportedError, smtplib.SMTPException):
        return "Check --port and --security against your provider's settings."
    return ""


def _said(error: Exception) -> str:
    if isinstance(error, smtplib.SMTPResponseException):
        return _reply(error.smtp_code, error.smtp_error)
    return f"{str(error).rstrip('.')}."


def _reply(code: int, reply: bytes | str) -> str:
    text = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
    return f"{code} {' '.join(text.split()).rstrip('.')}."
