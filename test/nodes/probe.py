"""For each line of input, prints the diagnostics as JSON, with the answer if it is a question.

It stands in for a test's own listener and client on another host.
"""

import json
import sys

from ros_support import Listener

from s_agent_ros.nodes.client import Client

with Listener() as heard, Client() as client:
    for line in sys.stdin:
        report = {name: heard.values(name) for name in list(heard.statuses)}
        if line.strip():
            answer = client.ask(line)
            report["answer"] = {"text": answer.text, "value": json.loads(answer.value_json)}
        print(json.dumps(report), flush=True)
