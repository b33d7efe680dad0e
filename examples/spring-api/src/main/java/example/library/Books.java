package example.library;

import static example.library.Checks.found;
import static example.library.Checks.require;

import java.util.List;
import java.util.Locale;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.DataClassRowMapper;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.web.bind.annotation.*;

@RestController
@RequestMapping("/books")
class Books {
  enum Format { PAPERBACK, HARDBACK, EBOOK }

  enum Sort { ID, TITLE, FORMAT }

  record Draft(String title, Format format, String isbn) {}

  record Book(long id, String title, Format format, Long isbn, Long ownerId) {}

  private static final RowMapper<Book> BOOK = new DataClassRowMapper<>(Book.class);

  private final JdbcTemplate db;
  private final Members members;

  Books(JdbcTemplate db, Members members) {
    this.db = db;
    this.members = members;
  }

  @GetMapping
  List<Book> list(
      @RequestParam(required = false) Format format,
      @RequestParam(defaultValue = "id") String sort,
      @RequestParam(defaultValue = "false") boolean descending) {
    Sort column = Enum.valueOf(Sort.class, sort.toUpperCase(Locale.ROOT)); // bug: unknown-sort
    String order = " ORDER BY " + column + (descending ? " DESC" : "") + " LIMIT 20";
    if (format == null) {
      return db.query("SELECT * FROM books" + order, BOOK);
    }
    return db.query("SELECT * FROM books WHERE format = ?" + order, BOOK, format.name());
  }

  @PostMapping
  @ResponseStatus(HttpStatus.CREATED)
  Book add(@RequestHeader(required = false) String authorization, @RequestBody Draft draft) {
    long id = db.queryForObject("VALUES NEXT VALUE FOR book_ids", Long.class);
    return save(id, draft, members.caller(authorization));
  }

  @GetMapping("/{bookId}")
  Book get(@PathVariable long bookId) {
    return found(db.query("SELECT * FROM books WHERE id = ?", BOOK, bookId), "book");
  }

  @PutMapping("/{bookId}")
  Book replace(
      @RequestHeader(required = false) String authorization,
      @PathVariable long bookId,
      @RequestBody Draft draft) {
    return save(bookId, draft, editable(bookId, authorization).ownerId());
  }

  @DeleteMapping("/{bookId}")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void remove(@RequestHeader(required = false) String authorization, @PathVariable long bookId) {
    editable(bookId, authorization);
    db.update("DELETE FROM books WHERE id = ?", bookId); // bug: delete-reviewed
  }

  private Book editable(long bookId, String authorization) {
    Book book = get(bookId);
    boolean allowed = book.ownerId() == null || book.ownerId().equals(members.caller(authorization));
    require(allowed, HttpStatus.FORBIDDEN, "This book belongs to another member");
    return book;
  }

  private Book save(long id, Draft draft, Long owner) {
    require(draft.title() != null && draft.format() != null, "title and format are required");
    Long isbn = null;
    if (draft.isbn() != null) {
      isbn = Long.valueOf(draft.isbn().replace("-", "")); // bug: isbn-number
    }
    String sql = "MERGE INTO books KEY (id) VALUES (?, ?, ?, ?, ?)";
    db.update(sql, id, draft.title(), draft.format().name(), isbn, owner); // bug: long-title
    return new Book(id, draft.title(), draft.format(), isbn, owner);
  }
}
