package example.library;

import static example.library.Checks.require;

import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.*;

@RestController
@RequestMapping("/branches")
class Branches {
  record Branch(int number, String name, int postcode) {}

  private static final Branch[] ALL = {
    new Branch(0, "Central", 1000), new Branch(1, "Harbour", 2400), new Branch(2, "Hillside", 5200)
  };

  @GetMapping
  List<Branch> list(@RequestParam(required = false) String near) {
    if (near == null) {
      return List.of(ALL);
    }
    int postcode = Integer.parseInt(near); // bug: postcode-number
    return List.of(ALL).stream().filter(b -> Math.abs(b.postcode() - postcode) < 1000).toList();
  }

  @GetMapping("/{number}")
  Branch get(@PathVariable int number) {
    require(number >= 0, HttpStatus.NOT_FOUND, "No such branch");
    return ALL[number]; // bug: branch-index
  }
}
