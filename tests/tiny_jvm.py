"""A small Java program under the real JaCoCo agent, and JaCoCo's CLI to compare with."""

import gzip
import socket
import subprocess
from contextlib import contextmanager

import needs
from lxml import etree

from restmeter.capture import jacoco
from restmeter.errors import RestmeterError

SOURCE = """\
package shop;
import java.util.Scanner;
public class Main {
  public static void main(String[] arguments) {
    for (Scanner input = new Scanner(System.in); input.hasNext(); )
      System.out.println(input.next().equals("buy") ? Till.buy(input.nextInt()) : Shelf.look());
  }
}
class Till {
  static String buy(int count) {
    if (count > 0) return "sold";
    return "refused";
  }
}
class Shelf {
  static String look() { return "full"; }
}
"""


def jars():
    needs.program("javac")
    try:
        return jacoco.agent_jar(), jacoco.cli_jar()
    except RestmeterError as error:
        return needs.missing(str(error))


def build(folder, source=SOURCE):
    jars()
    (folder / "Main.java").write_text(source)
    command = ["javac", "-J-XX:TieredStopAtLevel=1", "-d", "classes", "Main.java"]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "classes"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def agent_option(port):
    return f"-javaagent:{jars()[0]}=output=tcpserver,address=127.0.0.1,port={port}"


@contextmanager
def running(classes, port):
    """Yields a function that gives the program an order and waits for its answer."""
    option = agent_option(port) + ",includes=shop.*"
    command = ["java", "-XX:TieredStopAtLevel=1", option, "-cp", classes, "shop.Main"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:

        def order(text):
            print(text, file=process.stdin, flush=True)
            assert process.stdout.readline()

        try:
            yield order
        finally:
            process.kill()


def cli_report(dump, classes, report):
    command = ["java", "-XX:TieredStopAtLevel=1", "-jar", jars()[1], "report", dump]
    subprocess.run([*command, "--classfiles", classes, "--xml", report, "--quiet"], check=True)
    return report


def parse(report):
    data = report.read_bytes()
    return etree.fromstring(gzip.decompress(data) if report.suffix == ".gz" else data)


def content(report):
    """Every element with its place, in an order that does not depend on hash maps."""
    return sorted(
        [(node.tag, sorted(node.items())) for node in (element, *element.iterancestors())]
        for element in parse(report).iter()
    )


def covered(report):
    """The numbers of the lines that ran."""
    return {int(line.get("nr")) for line in parse(report).iter("line") if line.get("ci") != "0"}
