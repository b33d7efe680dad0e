# A tool sends requests to http://$HOST:$PORT until it is stopped. $SPEC is the path of the API's
# specification. A run has no outbound network by default, so install everything here.
FROM python:3.12-slim

COPY guess.py /tool/

CMD ["python3", "/tool/guess.py"]
