"""The shop on FastAPI, with debug off and uvicorn's default logging."""

import logging
import re

import catalog
from fastapi import Depends, FastAPI, HTTPException
from pydantic import BaseModel

app = FastAPI(dependencies=[Depends(catalog.wait_for_database)])
log = logging.getLogger("shop")


class Order(BaseModel):
    quantity: int
    coupon: str
    country: str
    wrapping: str | None = None


class Quote(BaseModel):
    total: int
    count: int


@app.get("/products/{product}")
async def show_product(product: int):
    if product > catalog.LAST_PRODUCT:
        raise HTTPException(404)
    return {"id": product, "shelf": catalog.SHELVES[product % 50]}


@app.get("/products/{product}/price")
async def show_price(product: int, pack: int):
    return {"price": catalog.unit_price(product, pack)}


@app.get("/products/{product}/related")
def list_related(product: int, limit: str):
    try:
        count = int(limit)
    except ValueError:
        log.exception("Falling back to the default limit")
        count = 3
    return {"first": product + 1, "count": count}


@app.post("/orders", status_code=201)
def create_order(order: Order):
    total = order.quantity * 100
    total -= catalog.COUPONS[order.coupon]
    total += catalog.POSTAGE[order.country]
    if order.wrapping and catalog.NEW_BUG == "same-type":
        total += catalog.WRAPPINGS[order.wrapping]
    if order.wrapping and catalog.NEW_BUG == "new-type":
        total += order.wrapping
    return {"total": total}


@app.post("/quotes")
def create_quote(quote: Quote):
    price = catalog.unit_price(quote.total, quote.count)
    return {"price": price, "clerk": catalog.next_clerk()}


@app.get("/reports/{year}")
def show_report(year: str):
    return catalog.yearly_report(year)


@app.get("/shelves")
async def search_shelves(pattern: str):
    wanted = re.compile(pattern)
    return [shelf for shelf in catalog.SHELVES if wanted.search(shelf)]


@app.get("/exports/{export}")
async def show_export(export: int):
    raise HTTPException(503)
