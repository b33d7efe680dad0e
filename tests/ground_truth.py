"""Fuzzes the Spring example, which says where each exception was thrown, and scores groupings."""

import base64
import json
import subprocess
import sys
from collections import Counter
from math import comb

from spring_example import SPEC, running

from restmeter.config.fault_rules import FaultRules
from restmeter.faults.buckets import Bucketer
from restmeter.faults.signatures import FailedCall, Signer
from restmeter.openapi import Matcher, load_specification

SPLIT = json.dumps(
    [{"match": "^NumberFormatException", "operation": "GET /branches", "split": "operation"}]
)


def fuzz(har, traces, examples):
    """With no check to fail, Schemathesis neither stops at a 500 nor repeats it to shrink it."""
    options = ["--library.thrown-at=true", f"--server.error.include-stacktrace={traces}"]
    with running(app_args=options) as url:
        command = [sys.executable, "-m", "schemathesis.cli", "run", SPEC, "--url", url]
        command += ["--seed=1", f"--max-examples={examples}", "--phases=examples,coverage,fuzzing"]
        command += ["--checks=not_a_server_error", "--exclude-checks=not_a_server_error"]
        command += ["--generation-database=none", "--output-sanitize=false"]
        command += ["--report-har-path", har]
        done = subprocess.run(command, cwd=har.parent, capture_output=True, text=True)
    assert har.exists(), done.stdout + done.stderr


def failures(har):
    """Each 5XX as the line that threw and the exchange, which has no response headers."""
    spec = load_specification(SPEC)
    matcher, found = Matcher(spec), []
    for entry in json.loads(har.read_bytes())["log"]["entries"]:
        request, response = entry["request"], entry["response"]
        if response["status"] < 500:
            continue
        method, path = request["method"], "/" + request["url"].split("/", 3)[3]
        text = response["content"]["text"]
        if response["content"].get("encoding") == "base64":
            text = base64.b64decode(text).decode()
        headers = "".join(f"{h['name']}: {h['value']}\r\n" for h in request["headers"]).encode()
        body = (request.get("postData") or {}).get("text", "")
        operation = spec.operations[matcher.match(method.encode(), path.encode())].name
        (cause,) = (h["value"] for h in response["headers"] if h["name"].lower() == "x-thrown-at")
        found.append(
            (cause, FailedCall(method, path, response["status"], text, body, headers, operation))
        )
    return found


def groupings(exchanges):
    plain, split, buckets = Signer(), Signer(SPLIT), Bucketer(FaultRules())
    return {
        "signatures": [plain.sign(exchange)[0] for exchange in exchanges],
        "signatures, one split rule": [split.sign(exchange)[0] for exchange in exchanges],
        "Jaccard at 0.7": [buckets.add(exchange.response_text) for exchange in exchanges],
    }


def pairwise(truth, groups):
    """Precision and recall over the pairs of responses that are put together."""

    def pairs(labels):
        return sum(comb(count, 2) for count in Counter(labels).values())

    right = pairs(zip(truth, groups, strict=True))
    return right / max(pairs(groups), 1), right / max(pairs(truth), 1)
