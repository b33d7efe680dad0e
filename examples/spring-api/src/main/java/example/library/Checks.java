package example.library;

import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** Turns a request that cannot be served into a 4XX. */
final class Checks {
  private Checks() {}

  static void require(boolean holds, String message) {
    require(holds, HttpStatus.BAD_REQUEST, message);
  }

  static void require(boolean holds, HttpStatus status, String message) {
    if (!holds) {
      throw new ResponseStatusException(status, message);
    }
  }

  static <T> T found(List<T> rows, String what) {
    require(!rows.isEmpty(), HttpStatus.NOT_FOUND, "No such " + what);
    return rows.get(0);
  }
}
