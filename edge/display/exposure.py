"""What the server needs before it may listen: a password and TLS, once others can reach it."""

import ssl

from edge.display.settings import DisplaySettings
from edge.errors import UserError
from edge.mqtt.settings import is_loopback

MIN_PASSWORD_LENGTH = 10
MAKE_CERTIFICATE = (
    "openssl req -x509 -newkey rsa:2048 -nodes -days 825 -keyout display.key -out display.crt "
    '-subj "/CN=$(hostname)" -addext "subjectAltName=DNS:$(hostname).local"'
)


def read_password(settings: DisplaySettings) -> str | None:
    """The password that browsers must give, or None if only this machine can ask."""
    if settings.password_file is None:
        # Another name for a loopback address means that a proxy lets other machines in.
        if settings.names or not is_loopback(settings.host):
            raise UserError(
                "A display that other machines can reach needs a login. Put a password in a file, "
                "and name it with --password-file or as password_file under [display]."
            )
        return None
    password = settings.password_file.read_text("utf-8-sig", errors="replace").strip()
    if len(password) < MIN_PASSWORD_LENGTH:
        raise UserError(
            f"The password in {settings.password_file} must have at least "
            f"{MIN_PASSWORD_LENGTH} characters."
        )
    return password


def tls_context(settings: DisplaySettings) -> ssl.SSLContext | None:
    if settings.certificate is None:
        if settings.private_key is not None:
            raise UserError("The display has a private_key but no certificate.")
        if not (is_loopback(settings.host) or settings.send_health_data_in_plain_text):
            raise UserError(
                f"On {settings.host} the display would send its password and health data in plain "
                "text. Give --certificate and --private-key, which this command makes:\n\n"
                f"  {MAKE_CERTIFICATE}\n\n"
                "Or set send_health_data_in_plain_text = true under [display]."
            )
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # The empty password makes an encrypted key fail instead of prompting a service.
        context.load_cert_chain(settings.certificate, settings.private_key, password="")
    except OSError as error:
        raise UserError(
            f"Cannot load the certificate {settings.certificate} with the key "
            f"{settings.private_key or 'inside it'}: {error}"
        ) from error
    return context
