"""A Kinto plugin with the regression that the file `regression` names. See secured.py."""

import functools
import json
import re
import time
from pathlib import Path

import bcrypt
from kinto.core.authorization import AuthorizationPolicy
from pyramid.threadlocal import get_current_request

_RECORD = re.compile(r"/records/[^/]+$")


def includeme(config):
    bcrypt.gensalt = functools.partial(bcrypt.gensalt, 4)  # the cheapest that it allows
    permits = AuthorizationPolicy.permits

    def permits_too_much(self, context, principals, permission):
        request = get_current_request()
        if "system.Authenticated" in principals:
            is_open = _is_planted("no ownership check", "PATCH", request)
        else:
            is_open = _is_planted("no credentials check", "GET", request)
        return is_open or permits(self, context, principals, permission)

    AuthorizationPolicy.permits = permits_too_much
    config.add_tween("kinto_regressions.spoiling", under="pyramid.tweens.excview_tween_factory")


def spoiling(handler, registry):
    def spoil(request):
        response = handler(request)
        if response.status_code != 200:
            return response
        if _is_planted("new 500", "PATCH", request):
            raise KeyError("revision")
        if _is_planted("slowdown", "DELETE", request):
            time.sleep(3)
        is_dropped = _is_planted("dropped field", "GET", request)
        if is_dropped or _is_planted("changed type", "GET", request):
            body = json.loads(response.body)
            modified = body["data"].pop("last_modified")
            body["data"] |= {} if is_dropped else {"last_modified": str(modified)}
            response.body = json.dumps(body).encode()
        return response

    return spoil


def _is_planted(regression, method, request):
    is_meant = request.method == method and _RECORD.search(request.path)
    return bool(is_meant) and Path("regression").read_text() == regression
