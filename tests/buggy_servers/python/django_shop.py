"""The shop on Django, with DEBUG off and errors logged to the console."""

import json
import logging
import re
import secrets

import catalog
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import Http404, HttpResponse, JsonResponse
from django.urls import path

settings.configure(
    DEBUG=False,
    ALLOWED_HOSTS=["127.0.0.1"],
    SECRET_KEY=secrets.token_hex(),
    ROOT_URLCONF=__name__,
    MIDDLEWARE=["django.middleware.common.CommonMiddleware", f"{__name__}.database_middleware"],
    LOGGING={
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"}},
        "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
        "root": {"handlers": ["console"], "level": "WARNING"},
    },
)
log = logging.getLogger("shop")


def database_middleware(get_response):
    def middleware(request):
        catalog.wait_for_database()
        return get_response(request)

    return middleware


def show_product(request, product):
    if product > catalog.LAST_PRODUCT:
        raise Http404
    return JsonResponse({"id": product, "shelf": catalog.SHELVES[product % 50]})


def show_price(request, product):
    return JsonResponse({"price": catalog.unit_price(product, int(request.GET["pack"]))})


def list_related(request, product):
    try:
        count = int(request.GET["limit"])
    except ValueError:
        log.exception("Falling back to the default limit")
        count = 3
    return JsonResponse({"first": product + 1, "count": count})


def create_order(request):
    order = json.loads(request.body)
    total = order["quantity"] * 100
    total -= catalog.COUPONS[order["coupon"]]
    total += catalog.POSTAGE[order["country"]]
    if "wrapping" in order and catalog.NEW_BUG == "same-type":
        total += catalog.WRAPPINGS[order["wrapping"]]
    if "wrapping" in order and catalog.NEW_BUG == "new-type":
        total += order["wrapping"]
    return JsonResponse({"total": total}, status=201)


def create_quote(request):
    quote = json.loads(request.body)
    price = catalog.unit_price(quote["total"], quote["count"])
    return JsonResponse({"price": price, "clerk": catalog.next_clerk()})


def show_report(request, year):
    return JsonResponse(catalog.yearly_report(year))


def search_shelves(request):
    wanted = re.compile(request.GET["pattern"])
    return JsonResponse([shelf for shelf in catalog.SHELVES if wanted.search(shelf)], safe=False)


def show_export(request, export):
    return HttpResponse("Service Unavailable", status=503)


urlpatterns = [
    path("products/<int:product>", show_product),
    path("products/<int:product>/price", show_price),
    path("products/<int:product>/related", list_related),
    path("orders", create_order),
    path("quotes", create_quote),
    path("reports/<year>", show_report),
    path("shelves", search_shelves),
    path("exports/<int:export>", show_export),
]
application = get_wsgi_application()
