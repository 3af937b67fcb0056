"""Handing messages to an SMTP server, knowing at each failure whether one may have gone out."""

import re
import smtplib
import socket
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from email.headerregistry import Address
from pathlib import Path

from grader.core.errors import GraderError, InputError
from grader.mail.message import Journal, Message, Outcome

TIMEOUT_SECONDS = 60
# The wait before each try at one message. The long ones outlast a limit on messages a minute.
RETRY_SECONDS = (0, 1, 5, 65, 65)

_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_CLOSING = 421

_TOKEN = "Put an OAuth access token in GRADER_SMTP_TOKEN, as docs/instructors.md explains."

# Refusals of the account, whoever the message is for. They are told apart by their words, since
# the codes are reused: 5.7.30 is about passwords at Microsoft, and about signatures at Google.
_OF_THE_ACCOUNT = {
    "SmtpClientAuthentication is disabled": "Neither a password nor a token works until your "
    "Microsoft 365 administrator turns on Authenticated SMTP for this mailbox.",
    "basic authentication is (disabled|not supported)": "Microsoft 365 takes no password here, "
    f"not even an app password. {_TOKEN}",
    "security defaults policy|did not meet the criteria": "A sign-in policy of your institution "
    "forbids this. Ask your Microsoft 365 administrator to allow Authenticated SMTP with OAuth.",
    "SendAsDenied": "Give --from the address of --user, or ask for the Send As permission.",
    "Daily user sending|SubmissionQuotaExceeded": "The account has reached its limit for a day. "
    "Run the command again in 24 hours. It will skip what was sent.",
}


@dataclass(frozen=True, kw_only=True)
class Server:
    host: str
    port: int | None = None
    # "starttls", "tls" or "none". By default it is "tls" on port 465 and "starttls" elsewhere.
    security: str | None = None
    user: str = ""
    password: str = field(default="", repr=False)
    # An OAuth access token, which takes the password's place.
    token: str = field(default="", repr=False)
    ca_file: Path | None = None

    def __post_init__(self) -> None:
        if self.security == "none" and (self.user or self.host not in _THIS_MACHINE):
            raise InputError("--security none is only for localhost, and without --user.")
        if not (self.user + self.password).isascii():
            raise InputError("The user and password must be ASCII. Use an app password.")
        if not re.fullmatch("[!-~]*", self.token):
            raise InputError("GRADER_SMTP_TOKEN must hold the access token alone, on one line.")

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
                _greet(connection)
                connection.starttls(context=context)
            _greet(connection)
            if self.user:
                self._log_in(connection)
        except (OSError, UnicodeError) as error:
            if connection:
                connection.close()
            if cure := _connection_cure(error, with_token=bool(self.token)):
                raise InputError(f"{self.host}, port {port}: {_said(error)} {cure}") from None
            raise
        return connection

    def _log_in(self, connection: smtplib.SMTP) -> None:
        """Log in by one mechanism. smtplib's `login` would try the next, and lose the refusal."""
        offered = connection.esmtp_features.get("auth", "").upper().split()
        usable = ["XOAUTH2"] if self.token else ["PLAIN", "LOGIN", "CRAM-MD5"]
        if not (mechanism := next((each for each in usable if each in offered), None)):
            raise InputError(
                f"{self.host} offers no login with a {'token' if self.token else 'password'}. "
                "Check --host, --port and --user, and whether GRADER_SMTP_TOKEN should be set."
            )
        connection.user, connection.password = self.user, self.password
        method = f"auth_{mechanism.lower().replace('-', '_')}"
        connection.auth(mechanism, self._xoauth2 if self.token else getattr(connection, method))

    def _xoauth2(self, challenge: bytes | None = None) -> str:
        # Google refuses with a challenge, and gives its reason after an empty answer.
        return "" if challenge else f"user={self.user}\1auth=Bearer {self.token}\1\1"


def _greet(connection: smtplib.SMTP) -> None:
    """Say EHLO. smtplib would take a 4xx here for an old server that has neither TLS nor login."""
    code, reply = connection.ehlo()
    if code >= 500:
        code, reply = connection.helo()
    if code != 250:
        raise smtplib.SMTPHeloError(code, reply)


class SmtpClient:
    """Sends messages over one connection, and opens another whenever the server drops it."""

    def __init__(
        self, server: Server, sender: Address, journal: Journal, tell: Callable[[str], object]
    ) -> None:
        self._server = server
        self._sender = sender
        self._journal = journal
        self._tell = tell
        self._connection: smtplib.SMTP | None = None
        self._waited_in_vain = False

    def deliver(self, message: Message) -> Outcome:
        content, trouble = message.as_bytes(self._sender), ""
        outcome: Outcome | None
        for wait in RETRY_SECONDS:
            if trouble:
                self.close()
                self._tell(f"{message.student.label}: {trouble} Trying again in {wait} s.")
            time.sleep(wait)
            try:
                self._connection = self._connection or self._server.connect()
                outcome = self._try(self._connection, message, content)
            except OSError as error:
                outcome, trouble = None, _said(error)
                continue
            trouble = outcome.detail
            # Where waiting did not help the last message, it would cost minutes for each student.
            if outcome.state != "deferred" or self._waited_in_vain:
                break
        if outcome is None:
            raise GraderError(
                f"Sending through {self._server.host} stopped: {trouble} Check the host and the "
                "port, or wait, and run the command again. It will skip what was sent."
            )
        self._waited_in_vain = outcome.state == "deferred"
        return outcome

    def close(self) -> None:
        if self._connection:
            with suppress(OSError):
                self._connection.quit()
            self._connection.close()
            self._connection = None

    def _try(self, connection: smtplib.SMTP, message: Message, content: bytes) -> Outcome:
        """Send once. Raises OSError only where the message has certainly not been accepted."""
        options = ["SMTPUTF8", "BODY=8BITMIME"] if message.is_international(self._sender) else []
        if options and not connection.has_extn("smtputf8"):
            return message.outcome("refused", "The server takes only addresses in ASCII.")
        reply: bytes | str
        code, reply = connection.mail(self._sender.addr_spec, options)
        if code >= 500:
            raise self._account_refused(_reply_text(code, reply))
        if code >= 400:
            raise smtplib.SMTPResponseException(code, reply)

        code, reply = connection.rcpt(message.to.addr_spec)
        if code in (250, 251):
            self._journal.record(message, "sending")
            try:
                code, reply = connection.data(content)
            except smtplib.SMTPDataError as error:
                code, reply = error.smtp_code, error.smtp_error
            except OSError:
                code = -1
            if code == 250:
                self._journal.record(message, "sent")
                return message.outcome("sent")
            if code < 400:
                self.close()
                return message.outcome("uncertain", "Never confirmed by the server.")
            self._journal.record(message, "refused")
        if code == _CLOSING:
            raise smtplib.SMTPResponseException(code, reply)
        text = _reply_text(code, reply)
        if code >= 500 and _account_cure(text):
            raise self._account_refused(text)
        try:
            connection.rset()
        except OSError:
            self.close()
        return message.outcome("deferred" if 400 <= code < 500 else "refused", text)

    def _account_refused(self, reply: str) -> InputError:
        return InputError(
            f"{self._server.host} takes no mail from {self._sender.addr_spec}: "
            f"{reply} {_account_cure(reply) or 'Check --from and --user.'}"
        )


def _account_cure(reply: str) -> str:
    cures = (cure for words, cure in _OF_THE_ACCOUNT.items() if re.search(words, reply, re.I))
    return next(cures, "")


def _connection_cure(error: Exception, *, with_token: bool) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return "Check --host. If your institution signs its own certificates, give --ca-file."
    if isinstance(error, smtplib.SMTPAuthenticationError) and error.smtp_code >= 500:
        return _account_cure(_said(error)) or _login_cure(_said(error), with_token)
    if isinstance(error, UnicodeError | socket.gaierror):
        return "Check --host and your network."
    mismatch = isinstance(error, ssl.SSLError) and error.reason == "WRONG_VERSION_NUMBER"
    if mismatch or isinstance(error, smtplib.SMTPNotSupportedError):
        return "Check --port and --security against your provider's settings."
    return ""


def _login_cure(reply: str, with_token: bool) -> str:
    if with_token:
        return (
            "The token may have expired, lack the scope for SMTP, or not be that of --user. "
            "Put a new one in GRADER_SMTP_TOKEN. The next run will skip what was sent."
        )
    if "gsmtp" in reply:
        return f"Google takes an app password, but not the account's own. Or: {_TOKEN}"
    return "Check the user and the password. Many providers ask for an app password."


def _said(error: Exception) -> str:
    if isinstance(error, smtplib.SMTPResponseException):
        return _reply_text(error.smtp_code, error.smtp_error)
    return f"{str(error).rstrip('.')}."


def _reply_text(code: int, reply: bytes | str) -> str:
    text = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
    # A server may quote the token back, plain or in base64.
    text = re.sub(r"[\w+/=.~-]{60,}", "[...]", text)
    return f"{code} {' '.join(text.split()).rstrip('.')}."
