# restmeter logs in as this user and signs every request, so that no tool has to.
auth:
  - name: alice
    loginEndpointAuth:
      verb: POST
      endpoint: /login
      contentType: application/json
      payloadRaw: '{"name": "alice", "password": "alice-password"}'
      token:
        extractFrom: body
        extractSelector: /token
        sendIn: header
        sendName: Authorization
        sendTemplate: "Bearer {token}"
