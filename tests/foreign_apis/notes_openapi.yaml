# What notes_server.js offers.
openapi: 3.0.3
info: {title: Notes, version: '1'}
security: [{bearer: []}]
paths:
  /register:
    post:
      security: []
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/NewUser'}}}
      responses:
        '201': {$ref: '#/components/responses/Session'}
        '400': {$ref: '#/components/responses/Refusal'}
  /login:
    post:
      security: []
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Login'}}}
      responses:
        '200': {$ref: '#/components/responses/Session'}
        '400': {$ref: '#/components/responses/Refusal'}
  /users/{id}:
    parameters: [{$ref: '#/components/parameters/id'}]
    get:
      responses:
        '200': {$ref: '#/components/responses/User'}
        '401': {$ref: '#/components/responses/Refusal'}
        '403': {$ref: '#/components/responses/Refusal'}
        '404': {$ref: '#/components/responses/Refusal'}
    patch:
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/UserChange'}}}
      responses:
        '200': {$ref: '#/components/responses/User'}
        '400': {$ref: '#/components/responses/Refusal'}
        '401': {$ref: '#/components/responses/Refusal'}
        '403': {$ref: '#/components/responses/Refusal'}
        '404': {$ref: '#/components/responses/Refusal'}
    delete:
      responses:
        '200': {$ref: '#/components/responses/Nothing'}
        '401': {$ref: '#/components/responses/Refusal'}
        '403': {$ref: '#/components/responses/Refusal'}
        '404': {$ref: '#/components/responses/Refusal'}
  /notes:
    get:
      parameters:
        - {name: userId, in: query, schema: {type: integer}}
        - {name: _limit, in: query, schema: {type: integer, minimum: 1}}
      responses:
        '200': {$ref: '#/components/responses/Notes'}
        '401': {$ref: '#/components/responses/Refusal'}
        '403': {$ref: '#/components/responses/Refusal'}
    post:
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/NewNote'}}}
      responses:
        '201': {$ref: '#/components/responses/Note'}
        '401': {$ref: '#/components/responses/Refusal'}
        '403': {$ref: '#/components/responses/Refusal'}
  /notes/{id}:
    parameters: [{$ref: '#/components/parameters/id'}]
    get:
      responses:
        '200': {$ref: '#/components/responses/Note'}
        '401': {$ref: '#/components/responses/Refusal'}
        '403': {$ref: '#/components/responses/Refusal'}
        '404': {$ref: '#/components/responses/Refusal'}
    patch:
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/NoteChange'}}}
      responses:
        '200': {$ref: '#/components/responses/Note'}
        '401': {$ref: '#/components/responses/Refusal'}
        '403': {$ref: '#/components/responses/Refusal'}
        '404': {$ref: '#/components/responses/Refusal'}
    delete:
      responses:
        '200': {$ref: '#/components/responses/Nothing'}
        '401': {$ref: '#/components/responses/Refusal'}
        '403': {$ref: '#/components/responses/Refusal'}
        '404': {$ref: '#/components/responses/Refusal'}
  /posts:
    get:
      parameters:
        - {name: userId, in: query, schema: {type: integer}}
        - {name: _limit, in: query, schema: {type: integer, minimum: 1}}
      responses:
        '200': {$ref: '#/components/responses/Posts'}
        '401': {$ref: '#/components/responses/Refusal'}
    post:
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/NewPost'}}}
      responses:
        '201': {$ref: '#/components/responses/Post'}
        '401': {$ref: '#/components/responses/Refusal'}
  /posts/{id}:
    parameters: [{$ref: '#/components/parameters/id'}]
    get:
      responses:
        '200': {$ref: '#/components/responses/Post'}
        '401': {$ref: '#/components/responses/Refusal'}
        '404': {$ref: '#/components/responses/Refusal'}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
  parameters:
    id: {name: id, in: path, required: true, schema: {type: integer}}
  responses:
    Session:
      description: A token, and whose it is.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Session'}
    User:
      description: A user.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/User'}
    Note:
      description: A note.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Note'}
    Post:
      description: A post.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Post'}
    Notes:
      description: Some notes.
      content:
        application/json:
          schema: {type: array, items: {$ref: '#/components/schemas/Note'}}
    Posts:
      description: Some posts.
      content:
        application/json:
          schema: {type: array, items: {$ref: '#/components/schemas/Post'}}
    Nothing:
      description: It is gone.
      content: {application/json: {schema: {type: object}}}
    Refusal:
      description: Why not.
      content: {application/json: {schema: {}}}
  schemas:
    Login:
      type: object
      required: [email, password]
      properties:
        email: {type: string, format: email}
        password: {type: string, minLength: 4}
    NewUser:
      type: object
      required: [email, password]
      properties:
        email: {type: string, format: email}
        password: {type: string, minLength: 4}
        name: {type: string}
    UserChange:
      type: object
      properties:
        name: {type: string}
        password: {type: string, minLength: 4}
    User:
      type: object
      required: [id, email]
      properties:
        id: {type: integer}
        email: {type: string, format: email}
        name: {type: string}
    Session:
      type: object
      required: [accessToken, user]
      properties:
        accessToken: {type: string}
        user: {$ref: '#/components/schemas/User'}
    NewNote:
      type: object
      required: [userId, title]
      properties:
        userId: {type: integer}
        title: {type: string}
        done: {type: boolean}
        tags: {type: array, items: {type: string}}
        due: {type: string, nullable: true}
    NoteChange:
      type: object
      properties:
        title: {type: string}
        done: {type: boolean}
    Note:
      type: object
      required: [id, userId, title]
      properties:
        id: {type: integer}
        userId: {type: integer}
        title: {type: string}
        done: {type: boolean}
        tags: {type: array, items: {type: string}}
        due: {type: string, nullable: true}
    NewPost:
      type: object
      required: [userId, text]
      properties:
        userId: {type: integer}
        text: {type: string}
    Post:
      type: object
      required: [id, userId, text]
      properties:
        id: {type: integer}
        userId: {type: integer}
        text: {type: string}
