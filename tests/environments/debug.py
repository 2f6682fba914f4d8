"""Debugs a program as an editor would, and prints `answer` at its second line."""

import itertools
import json
import subprocess
import sys

adapter = subprocess.Popen(
    [sys.executable, "-m", "debugpy.adapter"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
)
numbers = itertools.count(1)


def send(command, **arguments):
    request = {"seq": next(numbers), "type": "request", "command": command, "arguments": arguments}
    text = json.dumps(request).encode()
    adapter.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(text), text))
    adapter.stdin.flush()


def wait_for(name):
    while True:
        length = int(adapter.stdout.readline().split()[1])
        adapter.stdout.readline()
        message = json.loads(adapter.stdout.read(length))
        if name in (message.get("event"), message.get("command")):
            return message.get("body")


send("initialize", adapterID="test", pathFormat="path")
wait_for("initialize")
send("launch", program=sys.argv[1], console="internalConsole")
wait_for("initialized")
send("setBreakpoints", source={"path": sys.argv[1]}, breakpoints=[{"line": 2}])
wait_for("setBreakpoints")
send("configurationDone")
send("stackTrace", threadId=wait_for("stopped")["threadId"])
send("evaluate", expression="answer", frameId=wait_for("stackTrace")["stackFrames"][0]["id"])
print(wait_for("evaluate")["result"])
send("disconnect", terminateDebuggee=True)
adapter.stdin.close()
adapter.wait()
