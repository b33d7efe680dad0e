package example.library;

import static example.library.Checks.require;

import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.bind.annotation.*;

@RestController
class Members {
  record Signup(String email, String password, String born) {}

  record Login(String email, String password) {}

  record Member(long id, String email) {}

  private static final String HASHED = "HASH('SHA-256', STRINGTOUTF8(?))";

  private final JdbcTemplate db;

  Members(JdbcTemplate db) {
    this.db = db;
  }

  @PostMapping("/members")
  @ResponseStatus(HttpStatus.CREATED)
  Member join(@RequestBody Signup form) {
    require(form.email() != null && form.password() != null, "email and password are required");
    LocalDate born = null;
    if (form.born() != null) {
      born = LocalDate.parse(form.born()); // bug: birth-date
    }
    String sql = "SELECT id FROM FINAL TABLE (INSERT INTO members (email, password_hash, born)"
        + " VALUES (?, " + HASHED + ", ?))";
    long id = db.queryForObject(sql, Long.class, form.email(), form.password(), born); // bug: duplicate-email
    return new Member(id, form.email());
  }

  @PostMapping("/login")
  Map<String, String> login(@RequestBody Login form) {
    String sql = "SELECT id FROM members WHERE email = ? AND password_hash = " + HASHED;
    List<Long> ids = db.queryForList(sql, Long.class, form.email(), form.password());
    require(!ids.isEmpty(), HttpStatus.UNAUTHORIZED, "Wrong email or password");
    String token = UUID.randomUUID().toString();
    db.update("INSERT INTO sessions VALUES (?, ?)", token, ids.get(0));
    return Map.of("token", token);
  }

  @GetMapping("/members/me")
  Member me(@RequestHeader(required = false) String authorization) {
    long id = loggedIn(authorization);
    return new Member(id, db.queryForObject("SELECT email FROM members WHERE id = ?", String.class, id));
  }

  /** The id of the member who holds this token, or null for a visitor. */
  Long caller(String authorization) {
    String sql = "SELECT member_id FROM sessions WHERE token = ?";
    if (authorization == null || !authorization.startsWith("Bearer ")) {
      return null;
    }
    List<Long> ids = db.queryForList(sql, Long.class, authorization.substring("Bearer ".length()));
    return ids.isEmpty() ? null : ids.get(0);
  }

  long loggedIn(String authorization) {
    Long id = caller(authorization);
    require(id != null, HttpStatus.UNAUTHORIZED, "Log in first");
    return id;
  }
}
