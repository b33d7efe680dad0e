openapi: 3.0.3
info:
  title: Lending library
  version: 1.0.0
servers:
  - url: http://localhost:8080
paths:
  /login:
    post:
      operationId: login
      summary: Get a token
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Login"}}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/Token"}}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Refused"}
  /members:
    post:
      operationId: join
      summary: Become a member
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Signup"}}
      responses:
        "201":
          description: Created
          content:
            application/json: {schema: {$ref: "#/components/schemas/Member"}}
        "400": {$ref: "#/components/responses/Refused"}
  /members/me:
    get:
      operationId: getMe
      summary: Show who is logged in
      security: [{token: []}]
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/Member"}}
        "401": {$ref: "#/components/responses/Refused"}
  /books:
    get:
      operationId: listBooks
      summary: List up to 20 books
      parameters:
        - {name: format, in: query, schema: {$ref: "#/components/schemas/Format"}}
        - {name: sort, in: query, schema: {type: string, example: title}}
        - {name: descending, in: query, schema: {type: boolean}}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Book"}}}
        "400": {$ref: "#/components/responses/Refused"}
    post:
      operationId: addBook
      summary: List a book of your own, or give one to the library as a visitor
      security: [{}, {token: []}]
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Draft"}}
      responses:
        "201":
          description: Created
          content:
            application/json: {schema: {$ref: "#/components/schemas/Book"}}
        "400": {$ref: "#/components/responses/Refused"}
  /books/{bookId}:
    parameters: [{$ref: "#/components/parameters/bookId"}]
    get:
      operationId: getBook
      summary: Show a book
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/Book"}}
        "400": {$ref: "#/components/responses/Refused"}
        "404": {$ref: "#/components/responses/Refused"}
    put:
      operationId: replaceBook
      summary: Change a book
      security: [{}, {token: []}]
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Draft"}}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/Book"}}
        "400": {$ref: "#/components/responses/Refused"}
        "403": {$ref: "#/components/responses/Refused"}
        "404": {$ref: "#/components/responses/Refused"}
    delete:
      operationId: removeBook
      summary: Remove a book
      security: [{}, {token: []}]
      responses:
        "204":
          description: Deleted
        "400": {$ref: "#/components/responses/Refused"}
        "403": {$ref: "#/components/responses/Refused"}
        "404": {$ref: "#/components/responses/Refused"}
  /books/{bookId}/reviews:
    parameters: [{$ref: "#/components/parameters/bookId"}]
    post:
      operationId: addReview
      summary: Review a book
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Review"}}
      responses:
        "201":
          description: Created
          content:
            application/json: {schema: {$ref: "#/components/schemas/Review"}}
        "400": {$ref: "#/components/responses/Refused"}
        "404": {$ref: "#/components/responses/Refused"}
  /books/{bookId}/rating:
    parameters: [{$ref: "#/components/parameters/bookId"}]
    get:
      operationId: getRating
      summary: Show a book's mean rating
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/Rating"}}
        "400": {$ref: "#/components/responses/Refused"}
        "404": {$ref: "#/components/responses/Refused"}
  /branches:
    get:
      operationId: listBranches
      summary: List branches, or those near a postcode
      parameters:
        - {name: near, in: query, schema: {type: string, example: "2000"}}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Branch"}}}
  /branches/{number}:
    get:
      operationId: getBranch
      summary: Show a branch
      parameters:
        - {name: number, in: path, required: true, schema: {type: integer, format: int32}}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/Branch"}}
        "400": {$ref: "#/components/responses/Refused"}
        "404": {$ref: "#/components/responses/Refused"}
  /quotes:
    post:
      operationId: quote
      summary: Price a delivery
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Parcel"}}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/Quote"}}
        "400": {$ref: "#/components/responses/Refused"}
  /loans:
    post:
      operationId: askToBorrow
      summary: Ask for another member's book
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Ask"}}
      responses:
        "201":
          description: Created
          content:
            application/json: {schema: {$ref: "#/components/schemas/Loan"}}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Refused"}
        "404": {$ref: "#/components/responses/Refused"}
        "409": {$ref: "#/components/responses/Refused"}
  /loans/{loanId}/accept:
    post:
      operationId: acceptLoan
      summary: Agree to lend your book
      security: [{token: []}]
      parameters:
        - {name: loanId, in: path, required: true, schema: {type: integer, format: int64}}
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Terms"}}
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/Agreement"}}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Refused"}
        "403": {$ref: "#/components/responses/Refused"}
        "404": {$ref: "#/components/responses/Refused"}
        "409": {$ref: "#/components/responses/Refused"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    bookId: {name: bookId, in: path, required: true, schema: {type: integer, format: int64}, example: 1}
  responses:
    Refused:
      description: The request was refused
      content:
        application/json: {schema: {$ref: "#/components/schemas/Error"}}
  schemas:
    Format: {type: string, enum: [PAPERBACK, HARDBACK, EBOOK]}
    Handover: {type: string, enum: [PICKUP, POST]}
    Login:
      type: object
      required: [email, password]
      properties:
        email: {type: string, format: email}
        password: {type: string, format: password}
    Token:
      type: object
      properties:
        token: {type: string}
    Signup:
      type: object
      required: [email, password]
      properties:
        email: {type: string, format: email}
        password: {type: string, format: password}
        born: {type: string, example: "1990-04-23"}
    Member:
      type: object
      properties:
        id: {type: integer, format: int64}
        email: {type: string}
    Draft:
      type: object
      required: [title, format]
      properties:
        title: {type: string, maxLength: 200}
        format: {$ref: "#/components/schemas/Format"}
        isbn: {type: string, example: 978-0-00-000000-2}
    Book:
      type: object
      properties:
        id: {type: integer, format: int64}
        title: {type: string}
        format: {$ref: "#/components/schemas/Format"}
        isbn: {type: integer, format: int64, nullable: true}
        ownerId: {type: integer, format: int64, nullable: true}
    Review:
      type: object
      required: [stars]
      properties:
        stars: {type: integer, minimum: 1, maximum: 5}
        comment: {type: string}
    Rating:
      type: object
      properties:
        stars: {type: integer}
        reviews: {type: integer}
    Branch:
      type: object
      properties:
        number: {type: integer}
        name: {type: string}
        postcode: {type: integer}
    Parcel:
      type: object
      required: [size, destination]
      properties:
        size: {type: string, enum: [SMALL, MEDIUM, LARGE]}
        destination: {type: string, enum: [HOME, BRANCH, LOCKER]}
        express: {type: boolean}
        insured: {type: boolean}
    Quote:
      type: object
      properties:
        cents: {type: integer}
    Ask:
      type: object
      required: [bookId, handover]
      properties:
        bookId: {type: integer, format: int64}
        handover: {$ref: "#/components/schemas/Handover"}
    Loan:
      type: object
      properties:
        id: {type: integer, format: int64}
        bookId: {type: integer, format: int64}
        borrowerId: {type: integer, format: int64}
        handover: {$ref: "#/components/schemas/Handover"}
        accepted: {type: boolean}
    Terms:
      type: object
      properties:
        renewable: {type: boolean}
    Agreement:
      type: object
      properties:
        loanId: {type: integer, format: int64}
        days: {type: integer}
        postageCents: {type: integer}
    Error:
      type: object
      properties:
        status: {type: integer}
        error: {type: string}
        exception: {type: string}
        message: {type: string}
        path: {type: string}
