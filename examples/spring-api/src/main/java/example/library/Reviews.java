package example.library;

import static example.library.Checks.require;

import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.bind.annotation.*;

@RestController
@RequestMapping("/books/{bookId}")
class Reviews {
  record Review(int stars, String comment) {}

  record Rating(int stars, int reviews) {}

  private final JdbcTemplate db;
  private final Books books;

  Reviews(JdbcTemplate db, Books books) {
    this.db = db;
    this.books = books;
  }

  @PostMapping("/reviews")
  @ResponseStatus(HttpStatus.CREATED)
  Review add(@PathVariable long bookId, @RequestBody Review review) {
    books.get(bookId);
    require(review.stars() >= 1 && review.stars() <= 5, "stars must be from 1 to 5");
    String comment = review.comment().strip(); // bug: no-comment
    String sql = "INSERT INTO reviews (book_id, stars, comment) VALUES (?, ?, ?)";
    db.update(sql, bookId, review.stars(), comment);
    return new Review(review.stars(), comment);
  }

  @GetMapping("/rating")
  Rating rating(@PathVariable long bookId) {
    books.get(bookId);
    String sql = "SELECT stars FROM reviews WHERE book_id = ?";
    List<Integer> stars = db.queryForList(sql, Integer.class, bookId);
    int total = stars.stream().mapToInt(Integer::intValue).sum();
    return new Rating(total / stars.size(), stars.size()); // bug: no-reviews
  }
}
