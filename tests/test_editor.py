"""The recipe for an editor in docs/lldb.md, against lldb-dap."""
import json
import os
import re
import subprocess
import threading

from conftest import GUEST_CC, GUESTS, ROOT

TASKS, LAUNCH = map(json.loads, re.findall(r"```json\n(.*?)```", (ROOT / "docs/lldb.md").read_text(), re.S))
SOURCE = GUESTS / "frames.c"


class Editor:
    def __init__(self, adapter):
        self.adapter, self.sent, self.unclaimed = adapter, 0, []

    def send(self, command, **arguments):
        self.sent += 1
        body = json.dumps({"seq": self.sent, "type": "request", "command": command, "arguments": arguments}).encode()
        self.adapter.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.adapter.stdin.flush()

    def wait(self, **fields):
        while not (found := [message for message in self.unclaimed if fields.items() <= message.items()]):
            length = int(self.adapter.stdout.readline().split(b":")[1])
            self.unclaimed.append(json.loads(self.adapter.stdout.read(length + len("\r\n"))))
        self.unclaimed.remove(found[0])
        assert found[0].get("success", True), found[0]
        return found[0].get("body")

    def ask(self, command, **arguments):
        self.send(command, **arguments)
        return self.wait(request_seq=self.sent)

    def frames(self):
        self.wait(event="stopped")
        return self.ask("stackTrace", threadId=1)["stackFrames"]


def test_the_recipe(guest, build_folder, tmp_path):
    """Only the port differs from the page, so that tests can run side by side."""
    (task,), (configuration,) = TASKS["tasks"], LAUNCH["configurations"]
    assert configuration["preLaunchTask"] == task["label"]
    (tmp_path / "a.out").symlink_to(guest(SOURCE, "-O0", f"-fdebug-prefix-map={GUESTS}=/ci/job"))
    (tmp_path / "frames.c").write_text(SOURCE.read_text())
    line = next(number for number, text in enumerate(SOURCE.read_text().splitlines(), 1) if text.endswith("// inner"))
    command = [build_folder / task["command"], *(word.replace("1234", "0") for word in task["args"])]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as stub, subprocess.Popen(
            [GUEST_CC.replace("clang", "lldb-dap")], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            env=os.environ | {"HOME": str(tmp_path)}) as adapter:
        watchdog = threading.Timer(60, adapter.kill)
        watchdog.start()
        try:
            greeting = stub.stderr.readline()
            assert re.search(task["problemMatcher"]["background"]["endsPattern"], greeting)
            arguments = json.loads(json.dumps(configuration).replace("1234", greeting.split(":")[-1].strip())
                                   .replace("${workspaceFolder}", str(tmp_path)))
            editor = Editor(adapter)
            editor.ask("initialize", adapterID=configuration["type"], linesStartAt1=True, pathFormat="path")
            editor.send(configuration["request"], **arguments)
            editor.wait(event="initialized")
            editor.ask("setBreakpoints", source={"path": str(tmp_path / "frames.c")}, breakpoints=[{"line": line}])
            editor.ask("configurationDone")
            frames = editor.frames()
            assert [frame["name"].split()[0] for frame in frames[:5]] == ["inner", "middle", "outer", "outer", "main"]
            assert frames[0]["source"]["path"] == str(tmp_path / "frames.c") and frames[0]["line"] == line
            reference = editor.ask("scopes", frameId=frames[0]["id"])["scopes"][0]["variablesReference"]
            variables = editor.ask("variables", variablesReference=reference)["variables"]
            assert {variable["name"]: variable["value"] for variable in variables} == {"side": "4", "area": "16"}
            editor.ask("next", threadId=1)
            assert editor.frames()[0]["line"] == line + 1
            said = editor.ask("evaluate", expression="`process plugin packet monitor print sink", context="repl")
            assert re.search(r"^16$", said["result"], re.M)
            editor.ask("setBreakpoints", source={"path": str(tmp_path / "frames.c")}, breakpoints=[])
            editor.ask("continue", threadId=1)
            assert editor.wait(event="exited")["exitCode"] == stub.wait(30) == 0
        finally:
            watchdog.cancel()
            adapter.kill()
            stub.kill()
