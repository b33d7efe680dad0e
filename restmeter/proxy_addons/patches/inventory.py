"""All that each patch replaces, overrides, imports or reads in mitmproxy and h11."""

from __future__ import annotations

from .targets import Targets

_HTTP = "mitmproxy.proxy.layers.http"

EMBEDDING = [
    Targets(
        "mitmproxy.addonmanager:AddonManager", has="add get handle_lifecycle invoke_addon_sync"
    ),
    Targets("mitmproxy.addons.core", has="Core"),
    Targets("mitmproxy.addons.disable_h2c", has="DisableH2C"),
    Targets("mitmproxy.addons.next_layer", has="NextLayer"),
    Targets("mitmproxy.addons.proxyserver:Proxyserver", sets="connections"),
    Targets("mitmproxy.addons.script", has="load_script"),
    Targets(
        "mitmproxy.addons.tlsconfig:TlsConfig", has="configure tls_start_client tls_start_server"
    ),
    Targets("mitmproxy.flow:Flow", has="wait_for_resume"),
    Targets("mitmproxy.hooks", has="ConfigureHook"),
    Targets(
        "mitmproxy.master:Master", has="running done shutdown", sets="addons options should_exit"
    ),
    Targets("mitmproxy.options:Options", has="keys update"),
    Targets(
        f"{_HTTP}._hooks",
        has="""
            HttpErrorHook HttpRequestHeadersHook HttpRequestHook HttpResponseHeadersHook
            HttpResponseHook
        """,
    ),
    Targets("mitmproxy.proxy.mode_servers:ServerInstance", has="handle_stream make"),
    Targets("mitmproxy.proxy.server:ConnectionHandler", sets="transports"),
    Targets("mitmproxy.proxy.server:ConnectionIO", has="reader writer"),
]

LAYERS = [
    Targets("h11", has="EndOfMessage"),
    Targets("h11._readers:ChunkedReader", has="__call__"),
    Targets("h11._receivebuffer:ReceiveBuffer", has="__bytes__ maybe_extract_lines"),
    Targets("mitmproxy.http", has="HTTPFlow"),
    Targets("mitmproxy.proxy.commands", has="CloseConnection RequestWakeup"),
    Targets("mitmproxy.proxy.commands:SendData", sets="data"),
    Targets("mitmproxy.proxy.events", has="ConnectionClosed ConnectionEvent Event Wakeup"),
    Targets("mitmproxy.proxy.layer", has="CommandGenerator"),
    Targets("mitmproxy.proxy.utils:ReceiveBuffer", has="__bytes__ __len__ clear"),
    Targets(f"{_HTTP}:HttpLayer", sets="connections"),
    Targets(_HTTP, looks_up="Http1Client Http1Server HttpStream"),
    Targets(
        f"{_HTTP}:HttpStream",
        has="""
            _handle_event check_invalid check_killed child_layer flow_done handle_protocol_error
            make_server_connection start_request_stream
            start_response_stream state_consume_request_body state_consume_response_body
            state_stream_request_body state_stream_response_body state_wait_for_request_headers
            state_wait_for_response_headers
        """,
        sets="""
            _paused_event_queue client_state context flow request_body_buf response_body_buf
            server_state stream_id
        """,
    ),
    Targets(f"{_HTTP}._events", has="HttpEvent RequestProtocolError ResponseEndOfMessage"),
    Targets(f"{_HTTP}._events:RequestData", sets="data"),
    Targets(f"{_HTTP}._events:ResponseData", sets="data"),
    Targets(f"{_HTTP}._http1", has="make_error_response", looks_up="ChunkedReader"),
    Targets(
        f"{_HTTP}._http1:Http1Server",
        has="_handle_event done mark_done read_headers send wait",
        sets="buf conn request response state",
    ),
]

API_SIDE = [
    Targets("h11", has="Data EndOfMessage RemoteProtocolError"),
    Targets("h11._readers", has="ChunkedReader"),
    Targets(
        "h11._receivebuffer:ReceiveBuffer",
        has="__bytes__ __iadd__ maybe_extract_at_most maybe_extract_lines",
    ),
    Targets("mitmproxy.proxy.commands", has="CloseConnection"),
    Targets("mitmproxy.proxy.events", has="ConnectionEvent DataReceived Event"),
    Targets("mitmproxy.proxy.layer", has="CommandGenerator"),
    Targets(
        f"{_HTTP}._http1:Http1Client",
        has="done mark_done read_body read_headers",
        sets="body_reader buf conn request response state",
    ),
]

DISPATCH = [
    Targets("mitmproxy.addonmanager", has="traverse"),
    Targets("mitmproxy.addonmanager:AddonManager", sets="chain"),
    Targets("mitmproxy.flow:Flow", sets="intercepted"),
    Targets("mitmproxy.hooks", has="all_hooks"),
    Targets("mitmproxy.proxy.commands", has="Command"),
    Targets("mitmproxy.proxy.commands:SendData", sets="connection data"),
    Targets("mitmproxy.proxy.commands:StartHook", has="blocking name"),
    Targets("mitmproxy.proxy.events", has="Event HookCompleted"),
    Targets("mitmproxy.proxy.layer:Layer", has="handle_event", sets="context"),
    Targets("mitmproxy.proxy.layers.http:HttpRequestHook", has="__match_args__"),
    Targets("mitmproxy.proxy.mode_servers", looks_up="ProxyConnectionHandler"),
    Targets(
        "mitmproxy.proxy.mode_servers:ProxyConnectionHandler",
        has="handle_client handle_hook",
        sets="layer",
    ),
]

TUNING = [
    Targets("mitmproxy.http:Headers", has="__contains__ get get_all", sets="fields"),
    # Under `python -O`, mitmproxy has no such check to make quicker.
    Targets("mitmproxy.http:MessageData", has="__post_init__" if __debug__ else ""),
    Targets("mitmproxy.optmanager", has="unset"),
    Targets("mitmproxy.optmanager:OptManager", has="__getattr__ keys", sets="_options"),
    Targets("mitmproxy.optmanager:_Option", sets="_default value"),
    Targets("mitmproxy.proxy.context:Context", has="fork", sets="client layers options server"),
]

MITMDUMP = [
    Targets("mitmproxy.addonmanager:AddonManager", has="get", sets="chain lookup"),
    Targets("mitmproxy.addons.script", has="ScriptLoader"),
    Targets("mitmproxy.master:Master", has="shutdown", sets="addons"),
    Targets("mitmproxy.optmanager:OptManager", sets="deferred"),
    Targets("mitmproxy.utils.human", has="parse_size"),
]

STOCK_HTTP2 = [Targets(f"{_HTTP}._http2:Http2Client", has="h2_conf")]

STOCK_HEADS = [
    Targets("mitmproxy.net.tcp:Reader", has="get_log start_log stop_log"),
    Targets("mitmproxy.proxy.protocol.http1:Http1Layer", has="read_request_headers"),
]
