"""Stack frames of Java, Python, Node, Go and .NET, and which of them are the application's own."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_LONGEST_LINE = 600
_JAVA = re.compile(
    r"(?:at )?"  # which Tomcat's error page leaves out
    r"(?:[\w.@-]*/){0,2}(?P<function>[\w$.<>/-]+)"
    r"\((?P<file>[\w$-]+\.\w+|Native Method|Unknown Source|<generated>)(?::(?P<line>\d{1,9}))?\)"
)
_FRAMES = {
    "java": _JAVA,
    "python": re.compile(
        r'File "(?P<file>[^"]+)", line (?P<line>\d{1,9})(?:, in (?P<function>.+))?'
    ),
    "node": re.compile(
        r"at (?:async )?(?:(?P<function>[^()]+) \()?"
        r"(?P<file>[^()]+(?=:\d+:\d)|<anonymous>|native|index \d+)"
        r"(?::(?P<line>\d{1,9}):\d+)?\)?(?: \{)?$"
    ),
    ".net": re.compile(
        r"at (?P<function>[^\s(]+)\([^()]*\)(?:\+\w+\(\))?"
        r"(?: in (?P<file>.+):line (?P<line>\d{1,9}))?$"
    ),
    "go": re.compile(r"(?P<file>\S+\.(?:go|s)):(?P<line>\d{1,9})(?: \(?\+?0x\w+\)?)?$"),
}
_LIBRARY_FUNCTIONS = {
    # After a dot too, since a fat jar may move its libraries under a package of its own.
    "java": re.compile(
        r"^(?:java|jdk|sun|kotlinx?|scala|groovy|akka|reactor|feign|okhttp3|retrofit2|rx)\."
        r"|(?:^|\.)(?:javax|jakarta|ch\.qos|net\.(?:bytebuddy|minidev)"
        r"|org\.(?:springframework(?!\.samples)|apache|eclipse|hibernate|glassfish|jboss|h2|hsqldb"
        r"|postgresql|mariadb|sqlite|jooq|mybatis|json|yaml|bson|slf4j|aspectj|codehaus|joda|xnio"
        r"|thymeleaf|modelmapper)"
        r"|com\.(?:sun|fasterxml|google|mysql|mongodb|zaxxer|jayway|squareup|microsoft|oracle)"
        r"|io\.(?:netty|undertow|vertx|quarkus|micronaut|micrometer|ktor|grpc|dropwizard|reactivex"
        r"|jsonwebtoken))\.|\$\$|\$Proxy|\$HibernateProxy"
    ),
    ".net": re.compile(r"^(?:System|Microsoft|Newtonsoft|Npgsql|Swashbuckle|Dapper|lambda_method)"),
    "go": re.compile(
        r"^(?:panic$|(?:runtime|net|reflect|strconv|strings|bytes|sync|encoding|database|testing"
        r"|io|os|fmt|log|time|sort|slices|regexp|math|context)[./])"
    ),
}
_LIBRARY_FILES = re.compile(
    r"(?:site|dist)-packages|[/\\]lib(?:64)?[/\\]python\d|[/\\]Python\d+[/\\]Lib[/\\]|node_modules"
    r"|^(?:<|node:|internal/|native$|index )|/pkg/mod/|/vendor/|@v\d|/go/src/runtime/"
)


class Frame(NamedTuple):
    """One call in a stack trace."""

    language: str
    function: str  # empty where the trace does not say, as is `file`
    file: str
    line: int | None

    @property
    def is_own(self) -> bool:
        """Whether it lies outside the runtime and the well-known libraries."""
        library = _LIBRARY_FUNCTIONS.get(self.language)
        return not ((library and library.search(self.function)) or _LIBRARY_FILES.search(self.file))

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{self.function} ({place})" if self.function and place else self.function or place


def parse_frame(line: str, previous: str = "") -> Frame | None:
    """The frame on this line. Go names the function on the line before."""
    line = line.strip()
    if len(line) > _LONGEST_LINE:
        return None
    for language, pattern in _FRAMES.items():
        if found := pattern.match(line):
            parts = found.groupdict("")
            call = previous.strip().removeprefix("created by ")[:_LONGEST_LINE]
            function = parts.get("function", call.rpartition("(")[0] or call)
            return Frame(language, function, parts["file"], int(parts["line"] or 0) or None)
    return None


def own_frame(frames: Iterable[Frame]) -> Frame | None:
    """The first frame that lies in the application's own code, if any."""
    return next((frame for frame in frames if frame.is_own), None)
