import pytest

from restmeter.protos.method_names import MethodName, verb_of


@pytest.mark.parametrize(
    ("path", "verb", "noun", "creates"),
    [
        ("shop.v1.Shop/CreateItem", "POST", "item", True),
        ("shop.v1.Shop/BatchGetItems", "GET", "items", False),
        ("UserService/GetUserByEmail", "GET", "user", False),
        ("a.Users/GetOrCreateUser", "POST", "user", True),
        ("a.Bot/GetUpdate", "GET", "update", False),
        ("a.Table/ReadModifyWriteRow", "PATCH", "row", False),
        ("a.Tracker/GetIssue", "GET", "issue", False),
        ("a.Tracker/CloseIssue", "POST", "issue", False),
        ("a.Counter/ResetCount", "POST", "count", False),
        ("a.Cart/CheckOut", "POST", "cart", False),
        ("a.NoteService/Delete", "DELETE", "note", False),
        ("a.KV/Range", "GET", "kv", False),
        ("a.KV/DeleteRange", "DELETE", "kv", False),
        ("a.Lease/LeaseGrant", "POST", "lease", True),
        ("a.Lease/LeaseTimeToLive", "POST", "lease", False),
        ("a.Auth/UserList", "GET", "user", False),
        ("a.Auth/UserGrantRole", "POST", "user", False),
        ("a.Auth/WhoAmI", "GET", "auth", False),
        ("a.Node/Status", "GET", "node", False),
        ("a.Node/SetStatus", "PUT", "status", False),
        ("a.Shop/ClearWishList", "POST", "wish list", False),
        ("a.Shop/ClearList", "POST", "list", False),
        ("a.Shop/ZapAllowList", "POST", "allow list", False),
        ("a.Counter/GetAndReset", "POST", "reset", False),
        ("a.Counter/FetchAndIncrement", "POST", "increment", False),
        ("a.B/_1", "POST", "b", False),
    ],
)
def test_a_name_says_what_a_method_does(path, verb, noun, creates):
    name = MethodName(f"POST /{path}")
    assert (verb_of(name), name.noun, name.creates) == (verb, noun, creates)


def test_a_rest_path_that_looks_like_a_method_keeps_its_own_verb():
    assert verb_of("POST /Users/GetAll") == "POST"


@pytest.mark.parametrize(
    ("method", "word", "noun", "opposite"),
    [
        ("RepositoryModelUnload", "unload", "repository model", "RepositoryModelLoad"),
        ("CloseIssue", "close", "issue", "ReopenIssue"),
        ("ShutDownWorker", "shutdown", "worker", "StartWorker"),
        ("RequestCancelJob", "cancel", "job", None),
        ("CancelUpload", "cancel", "upload", None),
        ("GetStopTimes", "", "stop times", None),
        ("CreateArchive", "", "archive", None),
    ],
)
def test_a_name_says_what_takes_a_thing_away_and_what_undoes_that(method, word, noun, opposite):
    name = MethodName(f"POST /a.Works/{method}")
    assert (name.takes_away, name.noun) == (word, noun)
    others = ["RepositoryModelLoad", "ReopenIssue", "StartWorker", "StartJob"]
    undoing = [other for other in others if MethodName(f"POST /a.Works/{other}").undoes(name)]
    assert undoing == ([opposite] if opposite else [])
