"""The only code that touches mitmproxy's internals.

`inventory` lists what each patch needs of mitmproxy, and `targets` looks whether that is there.
A patch imports those things as it loads, so `checked` loads it only once they are found.
"""
