# An API's container answers on port 9090, through a proxy that records to /results/$API/$TOOL/$RUN.
# If your API already has an image, `restmeter attach IMAGE` writes such a Dockerfile for it, and
# adds code coverage for Java.
FROM python:3.12-slim

RUN python3 -m pip install --no-cache-dir "mitmproxy>=11,<13" pyarrow
COPY recorder/ /recorder/

# Install your API here, and start it on port 8080 in the first line of CMD.
COPY hello.py /api/

WORKDIR /
CMD python3 /api/hello.py & \
    exec mitmdump -q -p 9090 --mode reverse:http://127.0.0.1:8080/ \
        --set confdir=/tmp/mitmproxy -s /recorder/mitmdump_script.py
