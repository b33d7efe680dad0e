"""Knows the runtimes, the common libraries and generated code by their frames."""

import re

from restmeter.faults.traces import Frame

_JAVA = re.compile(
    r"^(?:java|jdk|sun|kotlinx?|scala|groovy|akka|play|reactor|feign|okhttp3|okio|retrofit2|rx"
    r"|graphql|spark|liquibase|lombok|javassist|clojure|oracle|redis|brave|dagger|ognl|freemarker)\."
    # After a dot too, since a fat jar may move its libraries under a package of its own.
    r"|(?:^|\.)(?:javax|jakarta|ch\.qos|tools\.jackson|software\.amazon|springfox"
    r"|net\.(?:bytebuddy|minidev|sf|bull|logstash|javacrumbs|ttddyy)"
    r"|org\.(?:springframework(?!\.samples)|springdoc|apache|eclipse|hibernate|glassfish|jboss|h2"
    r"|hsqldb|postgresql|mariadb|sqlite|jooq|jdbi|mybatis|json|yaml|bson|slf4j|aspectj|codehaus"
    r"|joda|xnio|thymeleaf|modelmapper|mapstruct|dozer|jvnet|wildfly|keycloak\.adapters|zalando"
    r"|elasticsearch\.client|flywaydb|antlr|jsoup|bouncycastle|xml|w3c|mozilla|jetbrains|web3j"
    r"|reactivestreams|redisson|ehcache|hdrhistogram|jacoco|mockito|xmlunit|everit)"
    r"|com\.(?:sun|fasterxml|google|mysql|mongodb|zaxxer|jayway|squareup|microsoft|oracle|alibaba"
    r"|amazonaws|baomidou|querydsl|mchange|auth0|nimbusds|netflix|codahale|thoughtworks|networknt"
    r"|opencsv|rabbitmq|datastax|newrelic|ctc|github\.(?:benmanes|jknack|fge|pagehelper))"
    r"|io\.(?:netty|undertow|vertx|quarkus|micronaut|micrometer|ktor|grpc|dropwizard|reactivex"
    r"|jsonwebtoken|javalin|helidon|smallrye|opentelemetry|opentracing|sentry|swagger|lettuce"
    r"|r2dbc|agroal|vavr|prometheus|github\.resilience4j))\."
)
_DOTNET = re.compile(
    r"^(?:System|Microsoft|Newtonsoft|Npgsql|Swashbuckle|NSwag|Dapper|AutoMapper|MediatR|Serilog"
    r"|FluentValidation|MySql\w*|MongoDB|StackExchange|Polly|Castle|Autofac|Grpc|lambda_method\d*)\b"
)
_GO = re.compile(
    r"^(?:panic$|(?:runtime|net|reflect|strconv|strings|bytes|bufio|sync|encoding|database|testing"
    r"|io|os|fmt|log|time|sort|slices|maps|regexp|math|context|crypto|text|html|mime|internal"
    r"|unicode|errors|container|compress|path|syscall)[./])"
)
_FUNCTIONS = {"java": _JAVA, ".net": _DOTNET, "go": _GO}
_GENERATED = re.compile(r"\$\$|\$Proxy|\$HibernateProxy|_ClientProxy\.|_Subclass\.|\$ByteBuddy")
_RUNTIME_FILES = re.compile(
    r"^(?:<|node:|internal/.*\.js$|native$|index |(?:events|net|timers|_\w+)\.js$)"
    r"|/(?:lib(?:64)?/python\d[\d.]*t?|Python\d+/Lib)/(?!(?:site|dist)-packages)"
    r"|/pkg/mod/|/vendor/|@v\d|/go[\d.-]*/src/(?:runtime|net|reflect|strconv|strings|encoding)/"
)
_INSTALLED = re.compile(r".*(?:(?:site|dist)-packages|node_modules)/([^/]+?)(?:\.py$|/)")
_COMMON_PACKAGES = re.compile(
    r"_.*|django.*|rest_framework.*|corsheaders|whitenoise|ninja|flask.*|werkzeug|fastapi.*"
    r"|starlette.*|uvicorn|gunicorn|hypercorn|granian|daphne|waitress|cheroot|asgiref|anyio|h11"
    r"|httptools|uvloop|gevent|greenlet|pydantic.*|marshmallow.*|jsonschema|colander|cornice.*"
    r"|pyramid.*|webob|zope|transaction|falcon|aiohttp|tornado|sanic|litestar|connexion|bottle"
    r"|sqlalchemy|sqlmodel|psycopg.*|asyncpg|pymysql|MySQLdb|pymongo|bson|redis|peewee|jinja2"
    r"|requests|urllib3|httpx|httpcore|(?:python_)?multipart|simplejson|rapidjson|yaml|jwt|bcrypt"
    r"|passlib|dateutil|numpy|pandas|boto.*|sentry_sdk|opentelemetry|ddtrace|newrelic|structlog"
    r"|exceptiongroup|six|decorator|wrapt|dockerflow"
    r"|@.*|express.*|router|body-parser|raw-body|iconv-lite|qs|cors|helmet|morgan|compression"
    r"|multer|busboy|finalhandler|send|serve-static|connect.*|cookie.*|passport.*|http-errors"
    r"|path-to-regexp|method-override|on-finished|koa.*|co-body|fastify.*|find-my-way|hono|restify"
    r"|ajv|zod|joi|lodash.*|rxjs|sequelize|typeorm|knex|mongoose|mongodb|pg.*|mysql.*|.*sqlite3"
    r"|jsonwebtoken|axios|pino.*|winston|next|tslib|bluebird|async|secure-json-parse"
)
# A frame of these shows that an exception came up while a request was being served.
_SERVING = re.compile(
    r"(?i)http|servlet|[aw]sgi|express|router|koa|fastify|starlette|django|flask|aspnetcore|netty"
)


def is_generated(frame: Frame) -> bool:
    """Whether this is a proxy or another piece of code that has no source."""
    return frame.file.startswith("<") or (
        frame.language == "java" and bool(_GENERATED.search(frame.function))
    )


def is_library(frame: Frame) -> bool:
    """Whether this lies in the runtime, a well-known library or any installed package."""
    return _is_runtime_or_known(frame) or bool(installed_package(frame))


def is_uncommon_package(frame: Frame) -> bool:
    """Whether this lies in an installed package that is not a common one, and so may be the API."""
    package = installed_package(frame)
    return bool(package and not _COMMON_PACKAGES.fullmatch(package))


def installed_package(frame: Frame) -> str | None:
    """The Python or Node package that this lies in, if it was installed as one."""
    found = _INSTALLED.match(posix_path(frame.file))
    return found[1] if found else None


def serves_requests(frame: Frame) -> bool:
    """Whether this lies in a web server or framework."""
    return bool(_SERVING.search(frame.function) or _SERVING.search(frame.file))


def posix_path(file: str) -> str:
    return file.replace("\\", "/")


def _is_runtime_or_known(frame: Frame) -> bool:
    functions = _FUNCTIONS.get(frame.language)
    return bool(
        (functions and functions.search(frame.function))
        or _RUNTIME_FILES.search(posix_path(frame.file))
    )
