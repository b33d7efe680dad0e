package example.library;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;

/** Names the line behind each 500, so that a grouping of faults can be scored against the truth. */
@Component
@ConditionalOnProperty(name = "library.thrown-at", havingValue = "true")
class ThrownAt extends OncePerRequestFilter {
  @Override
  protected void doFilterInternal(
      HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws ServletException, IOException {
    try {
      chain.doFilter(request, response);
    } catch (ServletException wrapper) {
      Throwable thrown = wrapper.getCause() == null ? wrapper : wrapper.getCause();
      for (StackTraceElement frame : thrown.getStackTrace()) {
        if (frame.getClassName().startsWith(Library.class.getPackageName())) {
          response.setHeader("X-Thrown-At", frame.getFileName() + ":" + frame.getLineNumber());
          break;
        }
      }
      throw wrapper;
    }
  }
}
