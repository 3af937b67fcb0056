"""What a mail server said, and the cure where trying again cannot help."""

import re
import smtplib
import socket
import ssl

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


def account_cure(reply: str) -> str:
    cures = (cure for words, cure in _OF_THE_ACCOUNT.items() if re.search(words, reply, re.I))
    return next(cures, "")


def connection_cure(error: Exception, *, with_token: bool) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return "Check --host. If your institution signs its own certificates, give --ca-file."
    if isinstance(error, smtplib.SMTPAuthenticationError) and error.smtp_code >= 500:
        return account_cure(said(error)) or _login_cure(said(error), with_token)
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


def said(error: Exception) -> str:
    if isinstance(error, smtplib.SMTPResponseException):
        return reply_text(error.smtp_code, error.smtp_error)
    return f"{str(error).rstrip('.')}."


def reply_text(code: int, reply: bytes | str) -> str:
    text = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
    # A server may quote the token back, plain or in base64.
    text = re.sub(r"[\w+/=.~-]{60,}", "[...]", text)
    return f"{code} {' '.join(text.split()).rstrip('.')}."
