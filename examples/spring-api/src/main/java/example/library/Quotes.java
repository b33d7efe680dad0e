package example.library;

import static example.library.Checks.require;

import java.util.Map;
import org.springframework.web.bind.annotation.*;

/** Prices the delivery of a parcel of books. */
@RestController
class Quotes {
  enum Size { SMALL, MEDIUM, LARGE }

  enum Destination { HOME, BRANCH, LOCKER }

  record Parcel(Size size, Destination destination, boolean express, boolean insured) {}

  private static final Map<Size, Integer> LOCKER_CENTS = Map.of(Size.SMALL, 100, Size.MEDIUM, 180);

  @PostMapping("/quotes")
  Map<String, Integer> quote(@RequestBody Parcel parcel) {
    require(parcel.size() != null && parcel.destination() != null, "size and destination are required");
    int cents = 0;
    if (parcel.destination() == Destination.HOME) {
      cents = 300 + 150 * parcel.size().ordinal();
    } else if (parcel.destination() == Destination.LOCKER) {
      cents = LOCKER_CENTS.get(parcel.size()); // bug: large-locker
    }
    if (parcel.express()) {
      cents += 400;
    }
    if (parcel.insured()) {
      cents += 120;
    }
    return Map.of("cents", cents);
  }
}
