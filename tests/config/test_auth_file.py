import json

import pytest
from secured_api import LOGIN, PASSWORD, TOKEN, USER, account

from restmeter import RestmeterError
from restmeter.config.auth_file import load_accounts, load_auth

TWO = """
auth:
  - name: ann
    loginEndpointAuth: {payloadRaw: "user=ann"}
  - name: robot
    loginEndpointAuth: null
    fixedHeaders: [{name: X-Key, value: "1"}]
authTemplate:
  loginEndpointAuth: {verb: POST, endpoint: /login, payloadRaw: none, expectCookies: true}
"""


def test_the_template_fills_in_what_an_account_leaves_out(tmp_path):
    path = tmp_path / "auth.yaml"
    path.write_text(TWO)
    login = {"verb": "POST", "endpoint": "/login", "payloadRaw": "user=ann", "expectCookies": True}
    ann = {"name": "ann", "loginEndpointAuth": login}
    robot = {"name": "robot", "fixedHeaders": [{"name": "X-Key", "value": "1"}]}
    assert load_accounts(path) == {"ann": ann, "robot": robot}
    assert [load_auth(path), load_auth(path, "robot")] == [ann, robot]
    with pytest.raises(RestmeterError, match=r"no account 'bob'\. Choose from: ann, robot"):
        load_auth(path, "bob")


@pytest.mark.parametrize(
    ("accounts", "message"),
    [
        ([], "has no accounts"),
        (["ann"], 'account 1 needs a "name"'),
        ([account(), account()], "two accounts are named 'ann'"),
        ([{"name": "ann"}], "add fixedHeaders or loginEndpointAuth"),
        ([{"name": "ann", "loginEndpoint": LOGIN}], "loginEndpoint is unknown"),
        ([{**account(), "createUsers": {}}], "createUsers is not supported"),
        ([account(verb=None)], "loginEndpointAuth.verb is missing"),
        ([account(verb="post")], "verb must be one of POST"),
        ([account(endpoint=None)], "exactly one of endpoint"),
        ([account(endpoint="login")], "must be a path"),
        ([account(endpoint=None, externalEndpointURL="ftp://a/")], "must be a URL"),
        ([account(payloadRaw="a")], "only one of payloadRaw"),
        ([account(contentType="text/xml")], "needs the contentType"),
        ([account(payloadUserPwd={**USER, "password": 123})], "password must be text"),
        ([account(headers=[{"name": "A", "value": f"{PASSWORD}\r\nB: 1"}])], "A must be one line"),
        ([account(headers=[{"name": "A:", "value": ""}])], "a header's name"),
        ([account(token=None)], "needs token, or expectCookies"),
        ([account(token={**TOKEN, "extractSelector": "a"})], "JSON Pointer"),
        ([account(token={**TOKEN, "sendTemplate": "Bearer"})], "must hold {token}"),
    ],
)
def test_a_wrong_file_is_explained_without_its_secrets(tmp_path, accounts, message):
    path = tmp_path / "auth.json"
    path.write_text(json.dumps({"auth": accounts}))
    for load in load_auth, load_accounts:
        with pytest.raises(RestmeterError) as caught:
            load(path)
        assert str(caught.value).startswith(str(path))
        assert message in str(caught.value)
        assert PASSWORD not in str(caught.value)
