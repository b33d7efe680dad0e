"""Several users at work on the APIs of secured.py. Ids, names, order and lengths vary by seed.

Each function returns its traffic as the text of a HAR file. It goes on whatever the answers are,
and one server can take each seed once.
"""

import base64
import json
import random
import string
import time
from datetime import UTC, datetime
from http.client import HTTPConnection
from urllib.parse import urlsplit

_NAMES = ("ada", "bruno", "chidi", "dora", "emeka", "farah", "gus", "hana", "ines", "joao")
_WORDS = ("milk", "eggs", "tea", "rent", "paint", "stamps", "bulbs", "tickets")
_LISTS = ("tasks", "shopping", "ideas", "chores", "trips", "books")


class Client:
    """Sends JSON requests to one server, and keeps them as the entries of a HAR file."""

    def __init__(self, url):
        self.url, self.entries = url, []

    def send(self, method, path, body=None, user=None, expect=None):
        """The response's JSON, or else {}. `user` is the value of Authorization."""
        text = None if body is None else json.dumps(body)
        headers = {"Authorization": user, "Content-Type": text and "application/json"}
        headers = {name: value for name, value in headers.items() if value}
        connection = HTTPConnection(urlsplit(self.url).netloc, timeout=60)
        started, clock = datetime.now(UTC), time.perf_counter()
        connection.request(method, path, text, headers)
        response = connection.getresponse()
        answer, kind = response.read().decode(), response.getheader("Content-Type", "")
        connection.close()
        assert expect in (None, response.status), answer
        request = {"method": method, "url": self.url + path, "headers": _pairs(headers.items())}
        if text:
            request["postData"] = {"mimeType": "application/json", "text": text}
        self.entries.append(
            {
                "startedDateTime": started.isoformat(),
                "time": (time.perf_counter() - clock) * 1000,
                "request": request,
                "response": {
                    "status": response.status,
                    "headers": _pairs(response.getheaders()),
                    "content": {"mimeType": kind, "text": answer},
                },
            }
        )
        return json.loads(answer) if "json" in kind else {}

    def har(self):
        return json.dumps({"log": {"version": "1.2", "entries": self.entries}})


def basic(name, password):
    """The Authorization header of a name and a password."""
    return "Basic " + base64.b64encode(f"{name}:{password}".encode()).decode()


def of_kinto(url, seed):
    """Each signs up, keeps a list in a bucket, and lets a friend read it. One record is deleted."""
    chance, client = random.Random(seed), Client(url)
    send, accounts = client.send, {}
    for name in _people(chance):
        password = _letters(chance, 12)
        send("PUT", f"/v1/accounts/{name}", {"data": {"password": password}})
        accounts[name] = basic(name, password)

    def work(name, friend, stranger, is_first):
        me = accounts[name]
        yield send("GET", f"/v1/accounts/{name}", user=me)
        if is_first or (name != names[1] and chance.random() < 0.5):
            bucket = "/v1/buckets/" + send("POST", "/v1/buckets", {"data": {}}, me)["data"]["id"]
        else:
            send("PUT", bucket := f"/v1/buckets/team-{_letters(chance, 5)}", user=me)
        collection = f"{bucket}/collections/{chance.choice(_LISTS)}"
        yield send("PUT", collection, {"permissions": {"read": [f"account:{friend}"]}}, me)
        yield send("GET", f"{collection}/records", user=me)
        for title in chance.sample(_WORDS, chance.randint(1, 4)):
            made = send("POST", f"{collection}/records", {"data": _task(chance, title)}, me)
            record = f"{collection}/records/{made['data']['id']}"
            yield send("GET", record, user=me)
            yield send("PATCH", record, {"data": {"done": True}}, me)
            if chance.random() < 0.5:
                yield send("GET", record, user=accounts[friend])
        yield send("GET", f"{collection}/records?_limit={chance.randint(1, 5)}", user=me)
        yield send("GET", "/v1/buckets", user=me)
        if is_first or chance.random() < 0.4:
            yield send("GET", record)
            yield send("GET", record, user=accounts[stranger])
            yield send("PATCH", record, {"data": {"done": False}}, accounts[stranger])
        if is_first:
            yield send("DELETE", record, user=me)
            yield send("GET", record, user=me)
        if chance.random() < 0.3:
            yield send("GET", "/v1/buckets", user=basic(name, "mistyped"))

    names = list(accounts)
    _interleave(chance, [work(n, names[i - 1], names[i - 2], not i) for i, n in enumerate(names)])
    return client.har()


def of_json_server(url, seed):
    """Each signs up, logs in, keeps private notes and posts to all. One note is deleted."""
    chance, client = random.Random(seed), Client(url)
    send, accounts = client.send, []
    for name in _people(chance):
        login = {"email": f"{name}@example.com", "password": _letters(chance, 12)}
        send("POST", "/register", login | {"name": name})
        if chance.random() < 0.3:
            send("POST", "/login", login | {"password": "mistyped"})
        session = send("POST", "/login", login)
        accounts.append((session["user"]["id"], f"Bearer {session['accessToken']}"))

    def work(own_id, me, stranger, is_first):
        yield send("GET", f"/users/{own_id}", user=me)
        for title in chance.sample(_WORDS, chance.randint(1, 4)):
            made = send("POST", "/notes", _task(chance, title) | {"userId": own_id}, me)
            yield send("GET", note := f"/notes/{made['id']}", user=me)
            yield send("PATCH", note, {"done": True}, me)
        yield send("GET", f"/notes?userId={own_id}", user=me)
        yield send("GET", f"/posts?_limit={chance.randint(1, 5)}", user=me)
        post = send("POST", "/posts", {"userId": own_id, "text": chance.choice(_WORDS)}, me)
        yield send("GET", f"/posts/{post['id']}", user=stranger)
        if is_first or chance.random() < 0.4:
            yield send("GET", note)
            yield send("GET", "/posts")
            yield send("GET", note, user=stranger)
            yield send("PATCH", note, {"done": False}, stranger)
        if is_first:
            yield send("PATCH", f"/users/{own_id}", {"name": chance.choice(_NAMES)}, me)
            send("DELETE", note, user=me)
            yield send("GET", note, user=me)  # at once, since the next note may get its id

    _interleave(chance, [work(*own, accounts[i - 1][1], not i) for i, own in enumerate(accounts)])
    return client.har()


def _people(chance):
    return [name + _letters(chance, 4) for name in chance.sample(_NAMES, chance.randint(3, 5))]


def _task(chance, title):
    """Some have tags, and some a day or a null for it."""
    task = {"title": title, "done": False}
    if chance.random() < 0.5:
        task["tags"] = chance.sample(_LISTS, chance.randint(0, 3))
    if chance.random() < 0.5:
        task["due"] = chance.choice([None, f"2030-01-{chance.randint(10, 28)}"])
    return task


def _interleave(chance, workers):
    while workers:
        worker = chance.choice(workers)
        if next(worker, workers) is workers:
            workers.remove(worker)


def _letters(chance, count):
    return "".join(chance.choices(string.ascii_lowercase, k=count))


def _pairs(headers):
    return [{"name": name, "value": value} for name, value in headers]
