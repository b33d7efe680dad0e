"""Stand-ins for RESTgym's two layouts, with a real JVM, JaCoCo and mitmproxy 6 in their images.

In the earlier one, each folder has a config file and an image of its own. In the present one, it
has a manifest, and an API starts from `restgym/api-base`.
"""

import json
import shutil
import subprocess

import containers
import needs

from restmeter.capture import jacoco

AGENT = f"org.jacoco.agent-{jacoco.VERSION}-runtime.jar"
CLI = f"org.jacoco.cli-{jacoco.VERSION}-nodeps.jar"
SOURCE = """package shop;
import com.sun.net.httpserver.*;
import java.net.*;
public class Shop {
    public static void main(String[] arguments) throws Exception {
        System.out.println("This is " + InetAddress.getLocalHost());
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 8080), 0);
        server.createContext("/", Shop::answer);
        server.start();
    }
    static void answer(HttpExchange exchange) throws java.io.IOException {
        String path = exchange.getRequestURI().getPath();
        int status = exchange.getRequestHeaders().containsKey("Authorization") ? 200 : 401;
        try {
            if (path.equals("/pets/0")) throw new IllegalStateException("no such pet");
            if (path.equals("/pets/last"))
                status = 204;
            if (path.equals("/never"))
                status = 418;
        } catch (RuntimeException error) {
            error.printStackTrace();
            status = 500;
        }
        if (!path.equals("/dropped")) exchange.sendResponseHeaders(status, -1);
        exchange.close();
    }
}
"""
LAST_LINE, UNREACHED_LINE, THROWING_LINE = 17, 19, 15
SHARE_OF_LINES_AT_START = (5 + 9) / 20  # those of main, and those that a probe of / runs
TARGETS = ["/pets"] * 120 + ["/pets/0", "/a space", "/dropped", "/pets/last"]
# Reads each form of the specification that it is named, sends each target once, and waits.
TOOL = f"""
import os, socket, sys, time
for form in sys.argv[1:]:
    print(open(f"/specifications/{{os.environ['API']}}{{form}}").read(), flush=True)
for target in {TARGETS}:
    with socket.create_connection((os.environ["HOST"], int(os.environ["PORT"]))) as connection:
        connection.sendall(f"GET {{target}} HTTP/1.1\\r\\nHost: shop\\r\\n\\r\\n".encode())
        connection.recv(1000)
"""
SPEC = {
    "swagger": "2.0",
    "paths": {path: {"get": {"responses": {"200": {}}}} for path in ("/pets", "/pets/{id}")},
}
_INFRASTRUCTURE = {
    "mitmproxy/store-interactions.py": """
import os, sqlite3
path = "/results/{API}/{TOOL}/{RUN}/results.db".format(**os.environ)
log = sqlite3.connect(path, isolation_level=None)
log.execute('''create table interactions (id integer primary key, request_method, request_path,
    request_headers, request_content, request_timestamp, response_status_code, response_headers,
    response_content, response_timestamp)''')
def response(flow):
    sent, at = flow.request, flow.request.timestamp_start
    row = sent.path, bytes(sent.headers).decode(), at, flow.response.status_code, at
    log.execute("INSERT INTO interactions VALUES (null, 'GET', ?, ?, '', ?, ?, '', '', ?)", row)
""",
    "jacoco/collect-coverage.sh": ": > /results/$API/$TOOL/$RUN/their-sample",
    "jacoco/collect-coverage-interval.sh": (
        "while sleep 1; do sh /infrastructure/jacoco/collect-coverage.sh; done"
    ),
}
_LOGIN = 'def request(flow):\n    flow.request.headers["Authorization"] = "Bearer theirs"\n'
_PARTS = [
    "sh /infrastructure/jacoco/collect-coverage-interval.sh",
    "mitmdump -p 9090 --listen-host 127.0.0.1 --mode reverse:http://localhost:8080/ "
    "-s /infrastructure/mitmproxy/store-interactions.py -s /api/auth.py",
    f"java -javaagent:/infrastructure/jacoco/{AGENT}=includes=*,output=tcpserver,port=12399 "
    "-cp /api/classes shop.Shop",
]


def write_checkout(root, layout):
    """A checkout with the API `shop` and the tool `walker`. `layout` is earlier or present."""
    system = containers.on_engine(containers.restgym_system_image())
    files = {f"infrastructure/{name}": text for name, text in _INFRASTRUCTURE.items()}
    files |= {
        "restgym-config.yml": "minimum_cpus: 1\nminimum_ram_gb: 1\ntime_budget_mins: 60\n",
        "apis/shop/Shop.java": SOURCE,
        "apis/shop/auth.py": _LOGIN,
        "tools/walker/walk.py": TOOL,
    }
    walker = f"FROM {system}\nCOPY tools/walker/walk.py /\nCMD python3 /walk.py"
    with_infrastructure = f"FROM {system}\nCOPY ./infrastructure/ /infrastructure/\n"
    if layout == "earlier":
        files |= {
            "apis/shop/restgym-api-config.yml": "enabled: true",
            "apis/shop/specifications/shop-openapi.json": json.dumps(SPEC),
            "apis/shop/Dockerfile": (
                f"{with_infrastructure}COPY ./apis/shop/ /api/\nCMD {' & '.join(_PARTS)}\n"
            ),
            "tools/walker/restgym-tool-config.yml": "enabled: true",
            "tools/walker/Dockerfile": f"{walker} -openapi.json .yaml && sleep 600\n",
        }
    else:
        files |= {
            "infrastructure/api/Dockerfile": (
                f"{with_infrastructure}ARG JAVA_VERSION=11\nENV JAVA=$JAVA_VERSION\n"
            ),
            "apis/shop/restgym-api-manifest.yaml": 'id: shop\nversion: "1.2"\n',
            "apis/shop/specifications/standardized/shop-swagger.json": json.dumps(SPEC),
            "apis/shop/Dockerfile": (
                "FROM restgym/api-base:java17\nCOPY ./apis/shop/ /api/\n"
                'ENTRYPOINT ["bash", "/api/entrypoint.sh"]\n'
            ),
            # It takes root, and ends as soon as one of its parts does.
            "apis/shop/entrypoint.sh": (
                f"[[ $JAVA = 17 ]] && mkdir /data || exit 9\n{' & '.join(_PARTS)} &\nwait -n\n"
            ),
            "tools/walker/restgym-tool-manifest.yaml": 'version: "3.4"\n',
            "tools/walker/Dockerfile": f"{walker} -swagger.json -openapi.yaml && sleep 600\n",
        }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    shutil.copy(jacoco.agent_jar(), root / "infrastructure/jacoco" / AGENT)
    shutil.copy(jacoco.cli_jar(), root / "infrastructure/jacoco" / CLI)
    javac = [needs.program("javac"), "-d", "classes", "Shop.java"]
    subprocess.run(javac, cwd=root / "apis/shop", check=True)
