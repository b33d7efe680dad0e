"""A gRPC call in the report and in the web front end."""

from grpc_harness import SHOP_PROTO
from grpc_runs import call, framed, m, write_calls
from pages import page_of, serving, text_of

ITEM = m.Item(name="<script>lamp", size=m.LARGE)
CALLS = [
    call("Shop/GetItem", m.ItemId(item_id="7"), ITEM),
    call("Shop/Quote", m.QuoteRequest(box=m.LARGE), code=13, says="no box"),
]
RUN = {"api": "shop", "tool": "client", "run": "1"}


def test_a_calls_page_shows_its_json_and_saves_its_frames(tmp_path):
    with serving(write_calls(tmp_path / "1", CALLS), options={"spec": SHOP_PROTO}) as site:
        passed, failed = (text_of(site.page("/request", seq=seq, **RUN)) for seq in (1, 2))
        saved = site.get("/request/body", seq=1, side="response", **RUN).content
        found = text_of(site.page("/requests", text="lamp", **RUN))
    assert '{"name": "<script>lamp", "size": "LARGE"}' in passed
    assert "OK (0)" in passed
    assert saved == framed(ITEM)
    assert "GetItem" in found
    assert "INTERNAL (13)" in failed
    assert '"message": "no box"' in failed
    assert """-d '{"box": "LARGE"}'""" in failed


def test_the_report_shows_a_fault_with_its_message_and_grpcurl_line(tmp_path):
    text = text_of(page_of(write_calls(tmp_path / "1", CALLS), tmp_path, "--spec", SHOP_PROTO))
    assert '"message": "no box"' in text
    assert """grpcurl -plaintext $GRPCURL_FLAGS -d '{"box": "LARGE"}'""" in text
    assert "POST /shop.v1.Shop/CreateItem" in text
