# Two test accounts, in the Web Fuzzing Commons format.
auth:
  - name: lender
    loginEndpointAuth:
      payloadRaw: '{"email": "lender@example.org", "password": "lender-password"}'
  - name: borrower
    loginEndpointAuth:
      payloadRaw: '{"email": "borrower@example.org", "password": "borrower-password"}'
authTemplate:
  loginEndpointAuth:
    endpoint: /login
    verb: POST
    contentType: application/json
    token:
      extractFrom: body
      extractSelector: /token
      sendIn: header
      sendName: Authorization
      sendTemplate: Bearer {token}
