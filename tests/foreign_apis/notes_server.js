// json-server-auth with the regression that the file `regression` names. See secured.py.
const fs = require("fs");
const jsonServer = require("json-server");
const auth = require("json-server-auth");

require("json-server-auth/dist/constants").SALT_LENGTH = 4; // the cheapest that bcrypt allows

const app = jsonServer.create();
const router = jsonServer.router({ users: [], notes: [], posts: [] });
app.db = router.db;

const isPlanted = (regression, method, request) =>
  request.method === method &&
  /\/notes\/[^/]+$/.test(request.originalUrl) &&
  fs.readFileSync("regression", "utf8") === regression;

// The guard of a private resource throws if there is no such thing.
app.all("/:kind(notes|users)/:id", (request, response, next) => {
  if (app.db.get(request.params.kind).getById(request.params.id).value()) next();
  else response.status(404).json({});
});
app.use(auth.rewriter({ users: 600, notes: 600, posts: 660 }));
app.use((request, response, next) => {
  if (isPlanted("no credentials check", "GET", request) && !request.headers.authorization) {
    request.url = request.url.replace("/600/", "/666/");
  } else if (isPlanted("no ownership check", "PATCH", request)) {
    request.url = request.url.replace("/600/", "/660/");
  }
  next();
});
app.use(auth);
app.use((request, response, next) => {
  if (isPlanted("new 500", "PATCH", request)) request.body.revision.count += 1;
  if (isPlanted("slowdown", "DELETE", request)) setTimeout(next, 3000);
  else next();
});
router.render = (request, response) => {
  let data = response.locals.data;
  if (isPlanted("dropped field", "GET", request)) data = { ...data, id: undefined };
  if (isPlanted("changed type", "GET", request)) data = { ...data, id: String(data.id) };
  response.jsonp(data);
};
app.use(router);
app.listen(Number(process.argv[2]), "127.0.0.1");
