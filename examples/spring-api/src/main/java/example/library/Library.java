package example.library;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** A lending library with bugs left in on purpose. README.md lists them. */
@SpringBootApplication(proxyBeanMethods = false)
public class Library {
  public static void main(String[] args) {
    SpringApplication.run(Library.class, args);
  }
}
