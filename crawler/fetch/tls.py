"""Whom to trust over TLS, and why a handshake failed."""

import ssl

from analysis.errors import UsageError
from crawler.model.options import CrawlOptions

_LEGACY_SERVER_CONNECT = 0x4  # ssl.OP_LEGACY_SERVER_CONNECT, from Python 3.12 on
_CLIENT_CERTIFICATE = "a client certificate, which pagekin cannot send"
# By OpenSSL's reasons. Before TLS 1.3, a server has no alert of its own for a missing certificate.
_CAUSES = {
    "CERTIFICATE_REQUIRED": f"the server demands {_CLIENT_CERTIFICATE}",
    "BAD_CERTIFICATE": f"the server demands {_CLIENT_CERTIFICATE}",
    "HANDSHAKE_FAILURE": f"the server shares no cipher with us, or demands {_CLIENT_CERTIFICATE}",
    "WRONG_VERSION_NUMBER": "the server does not speak TLS on this port",
    "UNSUPPORTED_PROTOCOL": "the server's version of TLS is too old",
    "PROTOCOL_VERSION": "the server's version of TLS is too old",
}


def tls_context(options: CrawlOptions) -> ssl.SSLContext:
    """The same on every Python. Since 3.13 the default refuses many a private CA that browsers and curl accept."""
    context = ssl.create_default_context()
    context.verify_flags = context.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    context.options |= _LEGACY_SERVER_CONNECT
    context.set_alpn_protocols(["http/1.1"])
    if options.insecure:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    elif options.ca_bundle:
        try:
            context.load_verify_locations(options.ca_bundle)
        except OSError as error:
            reason = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
            raise UsageError(
                f"--ca-bundle {options.ca_bundle} cannot be read ({reason}): name a file of PEM certificates."
            ) from None
    return context


def tls_failure(error: BaseException | None) -> str | None:
    """In words, if TLS is what failed. From TLS 1.3 on, a refusal comes only when the answer is read."""
    while error is not None and not (isinstance(error, ssl.SSLError) and hasattr(error, "reason")):
        error = error.__cause__
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"the certificate was refused: {error.verify_message.rstrip('.')}"
    reason = getattr(error, "reason", None)
    if not reason or "EOF" in reason:  # the server merely hung up
        return None
    known = (cause for ending, cause in _CAUSES.items() if reason.endswith(ending))
    return next(known, f"the TLS handshake failed ({reason.lower().replace('_', ' ')})")
