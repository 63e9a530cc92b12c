"""How long the plugin's `assemble` takes under Node at 1,000 and at 10,000 turns, through the real sidecar.

    python -m benchmarks.engine_speed DATA [--node PATH]

The turns are LoCoMo's, over and over, and the prompts are its questions. The two sizes take turns, in one run.
"""

import argparse
import json
import shutil
import statistics
import subprocess
from pathlib import Path

from benchmarks.engine_locomo import turns
from benchmarks.scratch import scratch
from memex import hosts
from memex.hosts.openclaw import places
from memex.install import wiring

SIZES = (1000, 10_000)
BUDGETS = (4000, 32_000)
DRIVER = """
import { readFileSync } from "node:fs"
const { entry, texts, questions, sizes, budgets } = JSON.parse(readFileSync(0, "utf8"))
let engine, clock = Date.now() - 1e6
const ignore = () => {}
;(await import(entry)).default.register({
  logger: { warn(text) { throw new Error(text) } }, on: ignore, registerMemoryCapability: ignore, registerTool: ignore,
  registerContextEngine: (_, create) => (engine = create({})),
})
const say = (at) => ({ role: at % 2 ? "assistant" : "user", content: texts[at % texts.length], timestamp: ++clock })
const timed = async (times, work) => {
  const start = performance.now()
  await work()
  times.push(performance.now() - start)
}
const runs = []
for (const tokenBudget of budgets) for (const size of sizes) {
  const name = `${size}-${tokenBudget}`, session = { sessionId: name, sessionKey: name, tokenBudget }
  const messages = Array.from({ length: 2 * size }, (_, at) => say(at))
  for (let at = 0; at < messages.length; at += 500) {
    await engine.ingestBatch({ ...session, messages: messages.slice(at, at + 500) })
  }
  runs.push({ size, session, messages, assemble: [], commit: [] })
}
for (const prompt of questions) for (const { session, messages, assemble, commit } of runs) {
  await timed(assemble, () => engine.assemble({ ...session, messages, prompt }))
  messages.push(say(messages.length), say(messages.length + 1))
  await timed(commit, () => engine.commitTurn({ ...session, advancementKey: `${clock}`, messages: messages.slice(-2) }))
}
console.log(JSON.stringify(runs.map((run) => [run.session.tokenBudget, run.size, run.assemble, run.commit])))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--node", default=shutil.which("node"))
    options = parser.parse_args()
    samples = json.loads((options.data / "locomo/locomo.json").read_text())
    given = {
        "texts": [message.text for sample in samples for *_, message in turns(sample)],
        "questions": [asked["question"] for sample in samples[:3] for asked in sample["qa"][::5]],
        "sizes": SIZES,
        "budgets": BUDGETS,
    }
    with scratch():
        wiring.install(hosts.get("openclaw"))
        given["entry"] = [str(places.plugin_dir() / "index.js")]
        command = [options.node, "--input-type=module", "--eval", DRIVER]
        output = subprocess.run(command, input=json.dumps(given), stdout=subprocess.PIPE, text=True, check=True).stdout
    print(f"{'budget':>8}{'turns':>8}{'median ms':>11}{'p95':>8}{'first':>8}{'ratio':>7}{'commit ms':>11}")
    smallest: dict[int, float] = {}
    for budget, size, assemble, commit in json.loads(output):
        median, slow = statistics.median(assemble), statistics.quantiles(assemble, n=20)[-1]
        ratio = median / smallest.setdefault(budget, median)
        print(
            f"{budget:8}{size:8}{median:11.1f}{slow:8.1f}{assemble[0]:8.0f}{ratio:7.2f}{statistics.median(commit):11.1f}"
        )


if __name__ == "__main__":
    main()
