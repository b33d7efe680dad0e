# Run `mvn package` first.
ARG BASE=eclipse-temurin:17-jre
FROM ${BASE}
COPY target/library.jar /app/library.jar
EXPOSE 8080
CMD ["java", "-jar", "/app/library.jar"]
