"""Passes HTTP/2 on, and with it gRPC, calling the same hooks as mitmproxy does for HTTP/1.

mitmproxy's own HTTP/2 has no back-pressure, drops every call at a GOAWAY, and changes reset codes.
"""
