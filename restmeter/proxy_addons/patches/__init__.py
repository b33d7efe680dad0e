"""The only code that touches mitmproxy's internals."""
