// The shop on Express, with its default error handler. The one argument is the port.

const express = require("express");
const catalog = require("./catalog");

const newBug = process.env.SHOP_NEW_BUG;
const app = express();

// Take a moment, as a database would, so that concurrent requests overtake each other.
app.use((req, res, next) => setTimeout(next, Math.random() * 4));
app.use(express.json());

app.get("/products/:product", (req, res) => {
  const id = Number(req.params.product);
  if (id > catalog.lastProduct) return res.sendStatus(404);
  res.json({ id, shelf: catalog.shelves[id % 50].name });
});

app.get("/products/:product/price", (req, res) => {
  res.json({ price: catalog.unitPrice(req.params.product, req.query.pack) });
});

app.get("/products/:product/related", (req, res) => {
  let count = 3;
  try {
    count = JSON.parse(req.query.limit);
  } catch (error) {
    console.error("Falling back to the default limit", error);
  }
  res.json({ first: Number(req.params.product) + 1, count });
});

app.post("/orders", (req, res) => {
  const order = req.body;
  let total = order.quantity * 100;
  total -= catalog.coupons[order.coupon].amount;
  total += catalog.postage[order.country].amount;
  if (order.wrapping && newBug === "same-type") {
    total += catalog.wrappings[order.wrapping].amount;
  }
  if (order.wrapping && newBug === "new-type") {
    total += order.wrapping.repeat(-1).length;
  }
  res.status(201).json({ total });
});

app.post("/quotes", async (req, res) => {
  const price = catalog.unitPrice(req.body.total, req.body.count);
  res.json({ price, clerk: catalog.nextClerk() });
});

app.get("/reports/:year", async (req, res) => {
  res.json(catalog.yearlyReport(req.params.year));
});

app.get("/shelves", (req, res) => {
  const wanted = new RegExp(req.query.pattern);
  res.json(catalog.shelves.map((shelf) => shelf.name).filter((name) => wanted.test(name)));
});

app.get("/exports/:export", (req, res) => res.sendStatus(503));

app.listen(Number(process.argv[2]), "127.0.0.1");
