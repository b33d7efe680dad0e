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
