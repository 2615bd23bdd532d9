"""Kills the resident process under editors that keep saving through it."""

import itertools
import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from aimemory_site.client import control
from aimemory_site.client.address import Address
from tests.editor import Editor
from tests.faults.writer import TOPIC


def _call(activity, token):
    if activity == "prompt":  # Each repeat of this tool would be stored again.
        return "mem_save_prompt", {"content": f"Please do {token}"}
    topic = {"title": "The topic", "topic_key": TOPIC} if activity == "topic" else {"title": token}
    return "guardar_en_memoria", {"content": token, "type": "decision", **topic}


def _keep_saving(sandbox, name, saved, done):
    chance = random.Random(name)
    interrupted = 0
    with (
        Editor(sandbox) as editor,
        (sandbox.root / "logs" / name).open("w", encoding="utf-8") as log,
    ):
        for number in itertools.count():
            kind, token = chance.choice(("save", "topic", "prompt")), f"op{name}n{number}z"
            activity = "topic" if kind == "topic" else "save"
            print(json.dumps(["began", activity, token]), file=log)
            tool, arguments = _call(kind, token)
            editor.begin(tool, **arguments)
            result = editor.answer()
            if result.get("isError"):
                assert "ended during this call" in result["content"][0]["text"], result
                interrupted += 1
            else:
                print(json.dumps(["acknowledged", activity, token]), file=log)
                saved.set()
                if done.is_set():
                    break
    return interrupted


def kill_resident(sandbox, *, kills, seed, editors=3):
    """Returns how many calls were told that they were interrupted. No editor is restarted."""
    (sandbox.root / "logs").mkdir(exist_ok=True)
    chance, saved, done = random.Random(seed), threading.Event(), threading.Event()
    with ThreadPoolExecutor(editors) as pool:
        team = [pool.submit(_keep_saving, sandbox, f"e{n}", saved, done) for n in range(editors)]
        try:
            killed = set()
            while len(killed) < kills and not any(member.done() for member in team):
                saved.clear()
                found = saved.wait(1) and control.status(Address())
                if found and found["pid"] not in killed:
                    time.sleep(chance.uniform(0, 0.15))
                    control.kill(Address(), found["pid"])
                    killed.add(found["pid"])
        finally:
            done.set()
        return sum(member.result() for member in team)
