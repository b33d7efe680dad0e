"""A stack trace of each language, whose first own frame is at line 41."""

JAVA = """java.lang.IllegalStateException: Order 17 has no lines
\tat java.base/java.util.Optional.orElseThrow(Optional.java:403)
\tat shaded.org.apache.commons.Validate.isTrue(Validate.java:9)
\tat shop.Orders.total(Orders.java:41) ~[classes/:na]
\tat org.springframework.web.Servlet.service(Servlet.java:885)
"""
PYTHON = """Traceback (most recent call last):
  File "/app/views.py", line 9, in show
    return total(order)
  File "/app/orders.py", line 41, in total
    return row["total"]
           ~~~^^^^^^^^^
  File "/usr/lib/python3.12/collections/__init__.py", line 1126, in __getitem__
    raise KeyError(key)
KeyError: 'total'
"""
NODE = """TypeError: Cannot read properties of undefined (reading 'total')
    at Array.map (<anonymous>)
    at get (/app/node_modules/lodash/get.js:3:1)
    at total (/app/orders.js:41:7)
    at node:internal/process/task_queues:95:5
"""
GO = """panic: runtime error: index out of range [5] with length 3

goroutine 7 [running]:
panic({0x6b8e20, 0xc00001a0f0})
\t/usr/local/go/src/runtime/panic.go:770 +0x132
main.(*Shop).total(0xc000010000)
\t/app/orders.go:41 +0x1d
net/http.HandlerFunc.ServeHTTP(0x0?)
\t/usr/local/go/src/net/http/server.go:2166 +0x29
"""
DOTNET = """System.InvalidOperationException: Sequence contains no elements\r
   at System.Linq.ThrowHelper.ThrowNoElementsException()\r
   at Shop.Orders.Total(Int32 id) in /app/Orders.cs:line 41\r
--- End of stack trace from previous location ---\r
   at Microsoft.AspNetCore.Routing.Endpoint.Invoke(HttpContext context)\r
"""
