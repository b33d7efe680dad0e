package example.library;

import static example.library.Checks.found;
import static example.library.Checks.require;

import example.library.Books.Book;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.DataClassRowMapper;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.web.bind.annotation.*;

/** One member asks for another's book, and its owner accepts. */
@RestController
@RequestMapping("/loans")
class Loans {
  enum Handover { PICKUP, POST }

  record Ask(Long bookId, Handover handover) {}

  record Loan(long id, long bookId, long borrowerId, Handover handover, boolean accepted) {}

  record Terms(boolean renewable) {}

  record Agreement(long loanId, int days, int postageCents) {}

  private static final RowMapper<Loan> LOAN = new DataClassRowMapper<>(Loan.class);

  private final JdbcTemplate db;
  private final Members members;
  private final Books books;

  Loans(JdbcTemplate db, Members members, Books books) {
    this.db = db;
    this.members = members;
    this.books = books;
  }

  @PostMapping
  @ResponseStatus(HttpStatus.CREATED)
  Loan ask(@RequestHeader(required = false) String authorization, @RequestBody Ask ask) {
    long borrower = members.loggedIn(authorization);
    require(ask.bookId() != null && ask.handover() != null, "bookId and handover are required");
    Long owner = books.get(ask.bookId()).ownerId();
    require(owner != null && owner != borrower, HttpStatus.CONFLICT, "Ask for another member's book");
    String sql = "SELECT * FROM FINAL TABLE"
        + " (INSERT INTO loans (book_id, borrower_id, handover) VALUES (?, ?, ?))";
    return db.queryForObject(sql, LOAN, ask.bookId(), borrower, ask.handover().name());
  }

  @PostMapping("/{loanId}/accept")
  Agreement accept(
      @RequestHeader(required = false) String authorization,
      @PathVariable long loanId,
      @RequestBody Terms terms) {
    long caller = members.loggedIn(authorization);
    Loan loan = found(db.query("SELECT * FROM loans WHERE id = ?", LOAN, loanId), "loan");
    Book book = books.get(loan.bookId());
    require(book.ownerId() == caller, HttpStatus.FORBIDDEN, "Only the book's owner can accept");
    require(!loan.accepted(), HttpStatus.CONFLICT, "Already accepted");
    int postage = loan.handover() == Handover.POST ? postageCents(book) : 0;
    db.update("UPDATE loans SET accepted = TRUE WHERE id = ?", loanId);
    return new Agreement(loanId, terms.renewable() ? 56 : 28, postage);
  }

  private static int postageCents(Book book) {
    return switch (book.format()) {
      case PAPERBACK -> 250;
      case HARDBACK -> 420;
      default -> throw new IllegalStateException("Book " + book.id() + " has no weight"); // bug: posted-ebook
    };
  }
}
