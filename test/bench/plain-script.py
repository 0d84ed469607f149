# The baseline for datasets: what a person would write in place of `ctxwin compact --keep-last 3 --discard`.
# It checks nothing, keeps no way back, and writes every row anew.
# Usage: python3 plain-script.py DATASET.jsonl OUT.jsonl
import json
import sys

with open(sys.argv[1], encoding="utf-8") as rows, open(sys.argv[2], "w", encoding="utf-8") as out:
    for line in rows:
        row = json.loads(line)
        results = [message for message in row["messages"] if message["role"] == "tool"]
        for result in results[:-3]:
            if len(result["content"]) > 60:
                result["content"] = "[removed]"
        out.write(json.dumps(row, ensure_ascii=False) + "\n")
